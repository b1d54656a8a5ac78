"""The torch modules behind the backbones."""
