"""A user's own predictions: choosing or fitting a chain for them, and applying it again.

A package called ``compare`` would hide the function :func:`nodehone.compare`.
"""
