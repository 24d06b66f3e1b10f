"""Running one source in two ways: as plain Python, and compiled with numba once that pays.

Nothing here imports numba until something is to be compiled. See docs/architecture.md.
"""

from regretless.core.compiling.drivers import Job, driver
from regretless.core.compiling.kernels import by_reference, flat_arrays, kernel, larger, with_floats
from regretless.core.compiling.signatures import frozen
from regretless.core.compiling.steps import Held, step

__all__ = [
    "Held",
    "Job",
    "by_reference",
    "driver",
    "flat_arrays",
    "frozen",
    "kernel",
    "larger",
    "step",
    "with_floats",
]
