"""The heads of ``stack``, one to a file. See :class:`~nodehone.refinement.stacking.parts.Head`."""
