"""Telling a real difference from a rounding error.

Whole-number data is full of exact ties, which rounding breaks one way as plain Python and another
way compiled. A learner that branched on that would give different results on the same data.
"""

from typing import TypeVar

from regretless.core.compiling import kernel
from regretless.core.protocol import Vector

N = TypeVar("N", float, Vector)

ROUNDING = 1e-12
"""Numbers are taken as equal if they differ by at most this share of their size."""


@kernel
def difference(value: N, reference: N) -> N:
    """`value − reference`, or 0 if that may be rounding. It takes numbers or NumPy arrays."""
    gap = value - reference
    return gap * (abs(gap) > ROUNDING * abs(reference))
