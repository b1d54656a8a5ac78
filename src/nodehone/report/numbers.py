"""Rounding a number for print."""

import numpy as np
import pandas as pd

_ROUNDING_ERROR = 1e-10  # of a sum; anything smaller is zero


def decimal_text(value: float, decimals: int = 1, sign: str = "") -> str:
    """``value`` to so many decimals, or to its first digit where zeros would hide its sign.

    A ``sign`` of "+" marks positive numbers too. Zero has no sign, and a missing value no text.

    >>> [decimal_text(value, 1, "+") for value in (1.26, -0.012, 0.0, 74055.0)]
    ['+1.3', '-0.01', '0.0', '+74,055.0']
    """
    if pd.isna(value):
        return ""
    if abs(value) < _ROUNDING_ERROR:
        return f"{0:.{decimals}f}"
    text = f"{value:{sign},.{decimals}f}"
    vanishes = text[0] in "+-" and not round(value, decimals)
    return significant_text(value, 1, sign) if vanishes else text


def significant_text(value: float, digits: int = 4, sign: str = "") -> str:
    """``value`` to so many significant digits, or all before the point, and with no exponent.

    >>> [significant_text(value) for value in (74055.2, 1.23456, 0.00002, 3.0)]
    ['74,055', '1.235', '0.00002', '3']
    """
    if pd.isna(value):
        return ""
    if abs(value) >= 1_000 or not value:
        return f"{value:{sign},.0f}" if value else "0"
    digits = max(digits, len(f"{abs(value):.0f}"))
    return np.format_float_positional(value, digits, fractional=False, trim="-", sign=bool(sign))


def p_text(p_value: float) -> str:
    return "" if pd.isna(p_value) else f"{p_value:.3f}" if p_value >= 0.001 else "< 0.001"
