"""The parts of learned scores that need torch."""
