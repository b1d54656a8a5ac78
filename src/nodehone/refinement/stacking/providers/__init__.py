"""The families of views. See :class:`~nodehone.refinement.stacking.parts.ViewProvider`."""
