"""The rates that MLprod and BOA share: one for each expert, free of the losses' units.

Both papers assume a known range E for the regrets, so that rate · regret ≥ −1/2. Here E is the
largest regret so far. A round that sets a new record is scaled down to the old one before it is
learned, which costs at most E over all rounds. docs/bounds.md has the proof.
"""

import math
from typing import NamedTuple

import numpy as np

from regretless.core.compiling import larger
from regretless.core.protocol import Cell, PerAction, Setting, Vector, cell
from regretless.core.vectors import shrink
from regretless.experts.protocol import TINY


class Rates(NamedTuple):
    """Squares are counted in units of E, so that none overflows or vanishes."""

    extent: Cell
    """E: the largest regret so far, in size."""
    squares: PerAction
    """Σ r², over E²."""
    penalty: PerAction
    """Σ rate · r², the main term of the bound."""
    drift: PerAction
    """Σ (old rate/new rate − 1), the price of changing the rate."""
    complexity: Setting
    """The logarithm under each rate's root."""

    def relative(self, k: int) -> float:
        """Expert k's rate times E: min(1/2, √(complexity/(Σ r²/E²)))."""
        return math.sqrt(min(0.25, self.complexity[k] / max(self.squares[k], TINY)))

    def rate(self, k: int) -> float:
        return self.relative(k) / max(float(self.extent[0]), TINY)

    def widen(self, regrets: Vector) -> float:
        """The new E. The first round in which experts disagree sets the old one too."""
        extent: float = self.extent[0]
        for k in range(len(regrets)):
            extent = larger(extent, abs(regrets[k]))
        if self.extent[0] < TINY:
            self.extent[0] = extent
        return extent

    def advance(self, k: int, regret: float, extent: float) -> tuple[float, float]:
        """Count expert k's regret. Return it as it is to be learned, with the old rate.

        After the last expert, the caller stores `extent`.
        """
        scaling = self.extent[0] / extent
        rate, relative, learned = self.rate(k), self.relative(k), regret * scaling
        self.penalty[k] += rate * learned * learned
        self.squares[k] = self.squares[k] * scaling**2 + (regret / extent) ** 2
        self.drift[k] += relative / self.relative(k) / scaling - 1.0
        return learned, rate

    def bounds(self, log_potential: Vector | float) -> Vector:
        last_rates = np.array([self.rate(k) for k in range(len(self.squares))])
        bounds: Vector = self.penalty + log_potential / last_rates + self.extent[0]
        return bounds

    def forget(self, keep: float) -> None:
        shrink(self.extent, keep)


def fresh_rates(complexity: Vector) -> Rates:
    experts = len(complexity)
    return Rates(cell(), np.zeros(experts), np.zeros(experts), np.zeros(experts), complexity)
