"""The routes between two places of a network, and the search for the shortest."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regretless.core import checks
from regretless.core.errors import InputError, quoted, suggestion
from regretless.core.protocol import Scratch, Setting, Vector

Place = str | int


class Network(NamedTuple):
    tails: Setting
    heads: Setting
    start: int
    end: int
    distance: Scratch
    last_road: Scratch

    def cheapest(self, costs: Vector, point: Vector) -> None:
        """Bellman and Ford's search, for costs of at least 0."""
        for place in range(len(self.distance)):
            self.distance[place] = 0.0 if place == self.start else math.inf
        for _ in range(len(self.distance)):
            settled = True
            for road in range(len(costs)):
                head = int(self.heads[road])
                through = self.distance[int(self.tails[road])] + max(costs[road], 0.0)
                if through < self.distance[head]:
                    self.distance[head], self.last_road[head], settled = through, road, False
            if settled:
                break
        for road in range(len(costs)):
            point[road] = 0.0
        place = self.end
        while place != self.start and self.distance[place] < math.inf:
            point[int(self.last_road[place])] = 1.0
            place = int(self.tails[int(self.last_road[place])])


class Routes:
    """The routes from `start` to `end`. A point has 1 for each road taken, and 0 for the rest.

    Args:
        roads: One-way roads, each as (from, to). List a two-way road in both directions.

    >>> routes = Routes([("home", "bridge"), ("bridge", "work"), ("home", "work")], "home", "work")
    >>> routes.places(routes.shortest([5, 5, 12]))
    ['home', 'bridge', 'work']
    """

    def __init__(self, roads: Iterable[Sequence[Place]], start: Place, end: Place) -> None:
        self.roads = [_road(road) for road in roads]
        self.start, self.end, self.dimension = start, end, len(self.roads)
        places = dict.fromkeys(place for road in self.roads for place in road)
        numbers = {place: number for number, place in enumerate(places)}
        for place in (start, end):
            if not isinstance(place, Place) or place not in numbers:
                near = suggestion(str(place), map(str, numbers))
                raise InputError(f"No road touches {quoted(place)}. {near}")
        tails, heads = np.array([[numbers[p] for p in road] for road in self.roads], float).T.copy()
        spare = np.zeros(len(places))
        self.network = Network(tails, heads, numbers[start], numbers[end], spare, spare.copy())
        if not self.shortest(np.ones(self.dimension)).any():
            raise InputError(f"No route leads from {quoted(start)} to {quoted(end)}.")
        self.description: dict[str, Any] = {"roads": self.roads, "start": start, "end": end}

    def __repr__(self) -> str:
        return f"<Routes from {self.start!r} to {self.end!r}>"

    @property
    def l1_diameter(self) -> float:
        """A limit on how many roads two routes differ by: neither visits a place twice."""
        return float(min(2 * (len(self.network.distance) - 1), self.dimension))

    def shortest(self, times: ArrayLike) -> Vector:
        """The quickest route, given the time of each road."""
        costs, point = checks.floats("The times", times), np.zeros(self.dimension)
        if costs.shape != point.shape or not (costs >= 0).all():
            raise InputError(f"The times must be {self.dimension} numbers of at least 0.")
        self.network.cheapest(costs, point)
        return point

    def places(self, route: ArrayLike) -> list[Place]:
        """The places along a route, in order."""
        onward = dict(self.roads[road] for road in np.flatnonzero(route))
        visited = [self.start]
        while visited[-1] in onward:
            visited.append(onward.pop(visited[-1]))
        return visited


def _road(road: Sequence[Place]) -> tuple[Place, Place]:
    is_pair = isinstance(road, list | tuple) and len(road) == 2
    if not is_pair or not all(isinstance(place, Place) for place in road):
        raise InputError(f"A road is a pair of names or whole numbers, not {quoted(road)}.")
    return road[0], road[1]
