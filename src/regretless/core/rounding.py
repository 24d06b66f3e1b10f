from regretless.core.compiling import kernel

ROUNDING = 1e-12
"""Numbers are taken as equal if they differ by at most this share of their size."""


@kernel
def difference(value: float, reference: float) -> float:
    """`value − reference`, or 0 if that may be rounding."""
    gap = value - reference
    return 0.0 if abs(gap) < ROUNDING * abs(reference) else gap
