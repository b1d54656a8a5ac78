"""The parts of ``stack``: its views of a neighbourhood, and the heads that weigh them."""
