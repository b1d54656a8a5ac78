"""The limit of the methods whose time grows with the square of the nodes, by their definition."""

from nodehone.core.errors import InapplicableError

MOST_NODES = 200_000  # ogbn-arxiv is within it, and takes some minutes


def check_size(nodes: int, what: str, remedy: str) -> None:
    if nodes > MOST_NODES:
        raise InapplicableError(
            f"{what} compares all pairs of nodes, so it takes at most {MOST_NODES:,} nodes, but "
            f"there are {nodes:,}; {remedy}."
        )
