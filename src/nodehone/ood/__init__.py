"""One file an out-of-distribution score. Larger always means more unusual."""
