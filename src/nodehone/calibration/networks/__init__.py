"""The torch modules behind the neural calibrators."""
