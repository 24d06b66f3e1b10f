"""A database of experiments."""

import dataclasses
import json
import secrets
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Self

import sqlalchemy as sa

from regretless.core import checks
from regretless.core.errors import InputError, quoted, suggestion
from regretless.core.files import PathLike
from regretless.live import inputs
from regretless.live.database import Database
from regretless.live.errors import Conflict, NotFound
from regretless.live.experiment import Experiment
from regretless.live.policy import dumped_state, new_learner
from regretless.live.records import Arm, Settings
from regretless.live.repository import Repository
from regretless.live.schema import experiments, tallies

LEAST_FLOOR = 1e-6


class Store:
    """Experiments by name, in SQLite or PostgreSQL. Threads may share it, and it may be forked.

    `store[name]` is an experiment, and iterating gives their names. A `with` block closes it.

    Args:
        url: A file's path, `sqlite:///PATH`, or `postgresql://USER:PASSWORD@HOST/NAME`.
        create: Whether to create a SQLite file that is not there.

    >>> headline = Store("sqlite://").create("headline", arms=["a", "b"], seed=1)
    >>> decision = headline.decide(id="visit-1")
    >>> round(decision.probability, 3), headline.reward(decision.id, 1.0)
    (0.5, 'accepted')
    >>> round(headline.probabilities()[decision.arm], 3)
    0.667
    """

    def __init__(self, url: PathLike = "sqlite:///bandits.db", *, create: bool = True) -> None:
        self._database = Database(url, create=create)
        self._opened: dict[str, Experiment] = {}

    def create(
        self,
        name: str,
        arms: Iterable[str],
        *,
        policy: str = "thompson",
        floor: float | None = None,
        wait: str | float | timedelta | None = None,
        default_reward: float | None = None,
        seed: int | None = None,
        exist_ok: bool = False,
    ) -> Experiment:
        """Start an experiment.

        Args:
            policy: Any bandit policy's spec, such as `thompson(reward_range=[0, 50])`.
            floor: The least probability of an eligible arm. By default 0.05 over their number.
            wait: How long a decision waits for its reward, such as "10m". It is learned when the
                wait ends. Without a wait, each reward is learned as it arrives.
            default_reward: What a decision earns if its wait ends with no reward; 0 by default.
            seed: With a decision's id, it fixes the draw. Random by default.
            exist_ok: Return the experiment if it exists with these settings. Its arms are kept.
        """
        name, names = inputs.experiment_name(name), inputs.arm_names(arms)
        learner = new_learner(policy, names)
        if wait is not None:
            wait, default_reward = inputs.seconds(wait), default_reward or 0.0
            try:
                learner.check_reward(default_reward)
            except InputError as error:
                raise InputError(f"default_reward: {error}") from None
        elif default_reward is not None:
            raise InputError('default_reward needs a wait, such as "10m", after which it is given.')
        settings = Settings(
            learner.spec,
            learner.reward_range,
            None if floor is None else checks.number("floor", floor, least=LEAST_FLOOR, most=1),
            wait,
            None if default_reward is None else float(default_reward),
            secrets.randbits(62) if seed is None else checks.whole_number("seed", seed, most=2**63),
        )
        settings.check_floor(len(names))
        row = {
            "name": name,
            "settings": settings.dumped(),
            "version": 0,
            "learned": 0,
            "arms": json.dumps([Arm(arm, 0, False) for arm in names]),
            "state": dumped_state(learner),
        }
        insert = self._database.insert_new(experiments).returning(experiments.c.key)
        with self._database.transaction() as connection:
            if (key := connection.execute(insert, row).scalar_one_or_none()) is not None:
                connection.execute(tallies.insert(), {"experiment": key, "tally": "{}"})
        if key is None:
            stored = self[name]._settings
            if seed is None:
                settings = dataclasses.replace(settings, seed=stored.seed)
            exists = f"The experiment {quoted(name)} exists already"
            if settings != stored:
                raise Conflict(
                    f"{exists}, with other settings: {_differences(stored, settings)}. "
                    "Settings cannot change, so use another name."
                )
            if not exist_ok:
                raise Conflict(f"{exists}.")
        return self[name]

    def __getitem__(self, name: str) -> Experiment:
        if name not in self._opened:
            query = sa.select(experiments).where(experiments.c.name == inputs.experiment_name(name))
            with self._database.connect() as connection:
                row = connection.execute(query).first()
            if row is None:
                near = suggestion(name, known) if (known := list(self)) else "There are none yet."
                raise NotFound(f"There is no experiment {quoted(name)}. {near}")
            self._opened.setdefault(name, Experiment(name, Repository(self._database, row)))
        return self._opened[name]

    def __iter__(self) -> Iterator[str]:
        """The experiments' names, oldest first."""
        with self._database.connect() as connection:
            names = connection.scalars(sa.select(experiments.c.name).order_by(experiments.c.key))
            return iter(names.all())

    def close(self) -> None:
        """Close the connections. Everything is on disk already."""
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Store: {self._database.name}>"


def _differences(stored: Settings, wanted: Settings) -> str:
    found = [
        f"its {name} is {quoted(old)}, not {quoted(new)}"
        for name in ("policy", "floor", "wait", "default_reward")
        if (old := getattr(stored, name)) != (new := getattr(wanted, name))
    ]
    return "; ".join(found) or "it has another seed"  # Which would let a caller foresee draws.
