"""Weights under which labelled nodes stand for other nodes, where they are no random sample."""
