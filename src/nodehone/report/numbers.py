"""Rounding a number for print."""

import pandas as pd

_ROUNDING_ERROR = 1e-10  # of a sum; anything smaller is zero


def decimal_text(value: float, decimals: int = 1, sign: str = "") -> str:
    """``value`` to so many decimals, or to its first digit where zeros would hide its sign.

    A ``sign`` of "+" marks positive numbers too. Zero has no sign, and a missing value no text.

    >>> [decimal_text(value, 1, "+") for value in (1.26, -0.012, 0.0)]
    ['+1.3', '-0.01', '0.0']
    """
    if pd.isna(value):
        return ""
    if abs(value) < _ROUNDING_ERROR:
        return f"{0:.{decimals}f}"
    text = f"{value:{sign}.{decimals}f}"
    return f"{value:{sign}.1g}" if text[0] in "+-" and not float(text) else text


def p_text(p_value: float) -> str:
    return "" if pd.isna(p_value) else f"{p_value:.3f}" if p_value >= 0.001 else "< 0.001"
