"""Linear algebra as plain loops, for compiled code that may not allocate."""

import math

from regretless.core.compiling import kernel
from regretless.core.protocol import Indices, Vector

_LEAST_PIVOT = 1e-15


@kernel
def copy_into(target: Vector, source: Vector) -> None:
    """Fill the start of `target`."""
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def run_of(starts: Indices, row: int) -> int:
    """Which run of rows holds `row`, given where each run starts and where the last one ends."""
    low, high = 0, len(starts) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if starts[middle] <= row else (low, middle)
    return low


@kernel
def shrink(values: Vector, keep: float) -> None:
    for k in range(len(values)):
        values[k] *= keep


@kernel
def dot(short: Vector, long: Vector) -> float:
    total = 0.0
    for i in range(len(short)):
        total += short[i] * long[i]
    return total


@kernel
def factorise(matrix: Vector) -> None:
    """Turn the lower triangle of a positive definite matrix into its Cholesky factor."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = rest / matrix[j, j]
            else:
                matrix[i, i] = math.sqrt(max(rest, _LEAST_PIVOT * matrix[i, i]))


@kernel
def add_outer_product(factor: Vector, vector: Vector) -> None:
    """Turn the Cholesky factor of A into that of A + v vᵀ, in O(d²). v is overwritten."""
    for k in range(len(vector)):
        diagonal = math.hypot(factor[k, k], vector[k])
        cosine, sine = factor[k, k] / diagonal, vector[k] / diagonal
        factor[k, k] = diagonal
        for i in range(k + 1, len(vector)):
            below = factor[i, k]
            factor[i, k] = cosine * below + sine * vector[i]
            vector[i] = cosine * vector[i] - sine * below


@kernel
def solve(factor: Vector, values: Vector) -> float:
    """Replace v by A⁻¹v, given A's Cholesky factor, and return vᵀA⁻¹v."""
    for i in range(len(values)):
        rest = values[i]
        for k in range(i):
            rest -= factor[i, k] * values[k]
        values[i] = rest / factor[i, i]
    form = dot(values, values)
    for i in range(len(values) - 1, -1, -1):
        values[i] /= factor[i, i]
        for k in range(i):
            values[k] -= factor[i, k] * values[i]
    return form
