"""A row's context as numbers. A category is a large whole number, which is part of saved states."""

import math
import numbers
import zlib

from regretless.core.errors import InputError, quoted

MOST_COLUMNS = 16
_FIRST_CATEGORY = 2**40


def context_value(value: object) -> float:
    """NaN if it is missing. Text that spells a number is that number.

    >>> context_value("3"), context_value(True) == context_value(" TRUE")
    (3.0, True)
    """
    if value is None:
        return math.nan
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = float(value)
    else:
        text = str(value).strip().casefold()
        try:
            number = float(text or "nan")
        except ValueError:
            return float(_FIRST_CATEGORY + zlib.crc32(text.encode(errors="replace")))
    if abs(number) > 1e50:
        raise InputError(
            f"A context must be finite, and at most 1e50 in size, not {quoted(value)}."
        )
    return number
