"""Checks of the arms and rewards that users name."""

import numbers
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from regretless.core import checks
from regretless.core.errors import InputError, listed, quoted

Arm = str | int
Arms = int | Iterable[Arm]
"""The arms' names, which are text or whole numbers; or a count K, for the arms 0 to K − 1."""
RewardRange = Sequence[float]
UNIT_RANGE = (0.0, 1.0)


def arm_names(arms: Arms) -> tuple[Arm, ...]:
    if isinstance(arms, str) or not isinstance(arms, Iterable):
        return tuple(range(_checked_count(arms)))
    if isinstance(arms, set | frozenset):
        raise InputError("Give the arms as a list: a set's order changes from run to run.")
    names = tuple(map(_arm_name, arms))
    _checked_count(len(names))
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"The names of arms must differ; repeated: {listed(repeated)}.")
    return names


def checked_range(reward_range: Any) -> tuple[float, float]:
    if not isinstance(reward_range, list | tuple | np.ndarray) or len(reward_range) != 2:
        raise InputError(f"reward_range must be [lowest, highest], not {quoted(reward_range)}.")
    low = checks.number("The lowest reward", reward_range[0])
    return low, checks.number("The highest reward", reward_range[1], above=low)


def _checked_count(arms: object) -> int:
    return checks.whole_number("The number of arms", arms, least=1, most=checks.MOST_ACTIONS)


def _arm_name(name: object) -> Arm:
    if isinstance(name, str):
        return str(name)
    if isinstance(name, numbers.Integral) and not isinstance(name, bool):
        return int(name)
    raise InputError(f"An arm's name must be text or a whole number, not {quoted(name)}.")
