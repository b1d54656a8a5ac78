"""Times, as dates that people write or as numbers of their own."""

from contextlib import suppress

import numpy as np
import pandas as pd

from nodehone.core.errors import InputError
from nodehone.core.threads import ignoring_warnings
from nodehone.core.types import Floats
from nodehone.data.readers.table import Column

_DAY_AND_MONTH = r"^\D*(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)\b"


def seconds_of(column: Column, date_format: str | None) -> Floats:
    """Each row's date as seconds since 1970, or NaN. One without a time zone is in UTC."""
    texts = pd.Series(column.values)
    day_first = not date_format and _is_day_first(column, texts)
    dates = pd.Series(pd.NaT, texts.index, "datetime64[us, UTC]")
    # pandas infers one format from the first date, and is slow where each has its own.
    for each in [date_format] if date_format else ["ISO8601", None, "mixed"]:
        left = texts[dates.isna() & texts.str.contains(r"\d")]
        with ignoring_warnings(UserWarning), suppress(ValueError):
            found = pd.to_datetime(left, "coerce", day_first, utc=True, format=each)
            dates[left.index] = found.dt.as_unit("us")
    if (faulty := dates.isna() & (texts != "")).any():
        code = int(faulty.argmax())
        raise InputError(
            f'{column.place(code)}: {column.title} holds "{texts[code]}", which is no date; '
            "correct it, or give its form as `date_format`, such as %d/%m/%Y."
        )
    seconds = (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    return np.asarray(seconds)[column.codes]


def _is_day_first(column: Column, texts: "pd.Series[str]") -> bool:
    parts = texts.str.extract(_DAY_AND_MONTH).dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    if (first > 12).any() != (second > 12).any() or (first == second).all():
        return bool((first > 12).any())
    code = parts.index[first != second][0]
    mark, year = parts[1][code], "%Y" if len(parts[3][code]) == 4 else "%y"
    clock = {1: " %H:%M", 2: " %H:%M:%S"}.get(texts[code].count(":"), "")
    raise InputError(
        f'{column.place(code)}: "{texts[code]}" may have the day or the month first, and the '
        f"other dates do not settle it; give `date_format` as '%d{mark}%m{mark}{year}{clock}' or "
        f"'%m{mark}%d{mark}{year}{clock}', or write dates as 2024-01-31."
    )
