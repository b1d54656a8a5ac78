"""What every layer shares: graphs, label roles, predictions, registries, seeds and errors."""
