"""What a learner is.

A learner's state is a `NamedTuple` of fixed-shape float64 arrays, numbers and inner learners.
`act` fills a ticket, and `learn` gets that ticket back, at any later time and in any order.
`act` never changes what has been learned. That one rule gives delays, blocks and late rewards
to every learner.

The annotation of an array says how the engine treats it. A plain `Vector` is learned: it is
saved, and has a copy for each series of a panel. The aliases below refine that.
"""

import enum
from typing import Annotated, Protocol

import numpy as np
from numpy.typing import NDArray


class Role(enum.Enum):
    PER_ACTION = "learned; the first axis runs over the actions"
    PER_PAIR = "learned; the first two axes run over the actions"
    OWN_ACTIONS = "an inner learner whose actions are not those of the outer one"
    UNSAVED = "rebuilt from the options"


ALL_SERIES = "learned once for all the series of a panel"
"""Annotate a field with this, and every array inside it is shared."""


Vector = NDArray[np.float64]
Indices = NDArray[np.int64]
Cell = Vector
"""One learned number, in an array so that a kernel can change it in place."""
PerAction = Annotated[Vector, Role.PER_ACTION]
PerPair = Annotated[Vector, Role.PER_PAIR]
Setting = Annotated[Vector, Role.UNSAVED]
"""An array that never changes, such as a prior."""
Scratch = Annotated[Vector, Role.UNSAVED]
"""Working space, which carries nothing from one call to the next."""

SHARED = -1
"""In a ticket's layout, a cell that belongs to no one action."""


def cell(value: float = 0.0) -> Cell:
    return np.array([value], dtype=np.float64)


class State(Protocol):
    """The part of the protocol that is the same for every kind of feedback."""

    def layout(self) -> list[int]:
        """For each cell of the ticket, the action that it describes, or `SHARED`."""
