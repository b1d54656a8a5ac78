"""The kernels and procedures from which the localised methods are put together."""
