"""Fitting, applying and measuring a chain, the same way for every caller."""
