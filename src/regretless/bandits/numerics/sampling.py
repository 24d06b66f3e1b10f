"""Many draws for the price of one call of a generator.

A call of NumPy's generator cannot be inlined, and costs more than the rest of a draw. So one call
gives a key, and the draws come from SplitMix64, a hash of a counter that starts at that key.
"""

import math

import numpy as np
from numpy.random import Generator

from regretless.core.compiling import kernel
from regretless.core.protocol import Vector

_GOLDEN, _FIRST_MIX, _SECOND_MIX = map(
    np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)
_LAYERS, _TAIL = 256, 3.6541528853610088
"""With the tail starting here, the ziggurat's last layer ends at the top of the curve."""


@kernel
def split_mix(key: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The next key, and 64 random bits. The last shuffle is left out: use the high bits first."""
    key += _GOLDEN
    bits = (key ^ (key >> np.uint64(30))) * _FIRST_MIX
    return key, (bits ^ (bits >> np.uint64(27))) * _SECOND_MIX


@kernel
def _gaussian(x: float) -> float:
    return math.exp(-0.5 * x * x)


def _layer_edges() -> Vector:
    """The half-widths of a stack of layers of equal area. The lowest stands for the tail too."""
    area = _TAIL * _gaussian(_TAIL) + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    edges = [area / _gaussian(_TAIL), _TAIL]
    while len(edges) < _LAYERS:
        edges.append(math.sqrt(-2 * math.log(_gaussian(edges[-1]) + area / edges[-1])))
    return np.array([*edges, 0.0])


_EDGES = _layer_edges()
_INNER_EDGES = _EDGES[1:].copy()
_HEIGHTS = np.array([_gaussian(edge) for edge in _EDGES])


@kernel
def fill_with_normals(normals: Vector, rng: Generator) -> None:
    """Independent standard normal draws, by Marsaglia and Tsang's ziggurat."""
    key, i = np.uint64(rng.random() * 2.0**53), 0
    while i < len(normals):
        # The common case has a loop of its own, free of calls, so that it stays in registers.
        inside = True
        while inside and i < len(normals):
            key, bits = split_mix(key)
            layer, rest = bits >> np.uint64(56), np.int64(bits << np.uint64(8))
            x = normals[np.uint64(i)] = rest * 2.0**-63 * _EDGES[layer]
            inside, i = abs(x) < _INNER_EDGES[layer], i + 1
        if not inside:
            normals[i - 1] = _draw_wedge_or_tail(x, int(layer), rng)


@kernel
def _draw_wedge_or_tail(x: float, layer: int, rng: Generator) -> float:
    """The one draw in seventy that falls where its layer may stick out from under the curve."""
    while layer == 0:
        beyond = rng.standard_exponential() / _TAIL
        if 2.0 * rng.standard_exponential() > beyond * beyond:
            return math.copysign(_TAIL + beyond, x)
    height = _HEIGHTS[layer] + rng.random() * (_HEIGHTS[layer + 1] - _HEIGHTS[layer])
    return x if height < _gaussian(x) else float(rng.standard_normal())


@kernel
def fill_with_gammas(draws: Vector, shapes: Vector, rng: Generator) -> None:
    """A Gamma draw for each shape, or NaN for NaN, by Marsaglia and Tsang's method.

    It accepts a proposal if an exponential draw, the budget, exceeds its cost. A budget that
    exceeds a cheap upper limit on the cost is exponential again once that limit is taken off.
    So most draws need one normal, and no logarithm.
    """
    fill_with_normals(draws, rng)
    for i in range(len(draws)):
        draws[i] /= np.sqrt(9.0 * shapes[i] - 3.0)
    i = -1
    while i < len(draws):
        i, budget = _accept_cheaply(draws, shapes, i + 1, rng.standard_exponential())
        if i < len(draws):
            draws[i] = _accept_or_redraw(draws[i], shapes[i], budget, rng)


@kernel
def _accept_cheaply(draws: Vector, shapes: Vector, start: int, budget: float) -> tuple[int, float]:
    """Go on until a proposal needs a closer look. Return its place, and the budget left."""
    for i in range(max(start, 0), len(draws)):
        d, y = shapes[i] - 1.0 / 3.0, draws[i]
        limit = 1.5 * d * y**4
        if not (shapes[i] >= 1.0 and y > -0.5 and budget > limit):
            return i, budget
        draws[i], budget = d * (1.0 + y) ** 3, budget - limit
    return len(draws), budget


@kernel
def _accept_or_redraw(y: float, shape: float, budget: float, rng: Generator) -> float:
    """The proposal's draw if the budget covers its exact cost, and otherwise a fresh one."""
    if shape >= 1.0 and y > -1.0:
        d = shape - 1.0 / 3.0
        if budget > 3.0 * d * (y - y**2 / 2.0 + y**3 / 3.0 - math.log1p(y)):
            return d * (1.0 + y) ** 3
    return float(rng.standard_gamma(shape)) if shape > 0.0 else math.nan
