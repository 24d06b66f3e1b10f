"""A simulation as a list of independent runs, any range of which can be played anywhere."""

import functools
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import PCG64, Generator

from regretless.core.compiling import Job
from regretless.core.errors import InputError
from regretless.core.protocol import Indices, Vector
from regretless.simulation.environments.base import MEASURES, Block, Environment
from regretless.simulation.environments.quadratic import Quadratic
from regretless.simulation.environments.user_defined import UserEnvironment
from regretless.simulation.runner.adapters import Rounds, play
from regretless.simulation.runner.bounds import path_bound
from regretless.simulation.runner.instances import CompiledInstance, PythonInstance
from regretless.simulation.runner.regret_totals import RegretTotals, add_rounds, fresh_totals
from regretless.simulation.runner.setups import LearnerSetup

_PARTS_A_THREAD = 4

OnProgress = Callable[[int], None]
"""Called with the number of rounds just played. It may raise, to stop the work."""


@dataclass(frozen=True)
class Runs:
    regrets: Vector
    """By run, learner, checkpoint and measure."""
    bounds: Vector
    """By run and learner: the bound on that run's own path, or NaN."""

    @classmethod
    def joined(cls, parts: Sequence["Runs"]) -> "Runs":
        """The runs of consecutive ranges, as if they had been played together."""
        regrets, bounds = [part.regrets for part in parts], [part.bounds for part in parts]
        return cls(np.concatenate(regrets), np.concatenate(bounds))


@dataclass(frozen=True)
class Plan:
    environment: Environment
    setups: Sequence[LearnerSetup]
    checkpoints: Indices
    runs: int
    seed: int

    @property
    def rounds(self) -> int:
        return int(self.checkpoints[-1])

    @property
    def calls_python(self) -> bool:
        """Such code would only queue for the interpreter, and a user's may be unsafe on threads."""
        is_plain = any(setup.adapter is None for setup in self.setups)
        return is_plain or isinstance(self.environment, UserEnvironment)

    def parts(self, threads: int, least: int = 1) -> list[range]:
        """The runs, in consecutive ranges of about equal length: a few for each thread."""
        count = min(self.runs, max(_PARTS_A_THREAD * threads, least))
        return [range(self.runs * i // count, self.runs * (i + 1) // count) for i in range(count)]

    def play(self, runs: range, on_progress: OnProgress = lambda rounds: None) -> Runs:
        """Play these runs. Each depends on the seed and its own number alone."""
        environment = self.environment
        instances = [
            each.instance(environment, job)
            for each, job in zip(self.setups, self._jobs, strict=True)
        ]
        regrets = np.empty((len(runs), len(instances), len(self.checkpoints), len(MEASURES)))
        bounds = np.empty((len(runs), len(instances)))
        # Handing a generator to compiled code is slow the first time, so these two are reseeded.
        environment_rng, learner_rng = Generator(PCG64(0)), Generator(PCG64(0))
        for row, run in enumerate(runs):
            seeds = [_generator_state(self.seed, run, side) for side in ("theirs", "ours")]
            for column, (setup, instance) in enumerate(zip(self.setups, instances, strict=True)):
                environment_rng.bit_generator.state, learner_rng.bit_generator.state = seeds
                instance.start(learner_rng)
                totals = self._run(instance, environment_rng, on_progress)
                if not np.isfinite(totals.regrets[-1, 0]):
                    raise InputError(f"{setup.label} played a point that is not finite.")
                regrets[row, column] = totals.regrets
                bounds[row, column] = path_bound(instance.learner, environment, totals)
        return Runs(regrets, bounds)

    @functools.cached_property
    def _jobs(self) -> list[Job[bool]]:
        """One for each learner over all its runs, however those are shared out."""
        return [Job(play, self.rounds * self.runs) for _ in self.setups]

    def _run(
        self, instance: CompiledInstance | PythonInstance, rng: Generator, on_progress: OnProgress
    ) -> RegretTotals:
        size, played = self.environment.actions, 0
        totals = fresh_totals(self.checkpoints, size, isinstance(self.environment, Quadratic))
        for block in self.environment.blocks(self.rounds, rng):
            rounds = _play_block(instance, block, on_progress)
            means = np.empty((0, size)) if block.means is None else block.means
            add_rounds(totals, played, block.losses.ravel(), means, rounds.actions, rounds.expected)
            played += len(block.losses)
        return totals


def _generator_state(seed: int, run: int, side: str) -> Any:
    """A generator's state from a hash. `SeedSequence` would take as long as 500 rounds."""
    digest = hashlib.sha256(f"{seed} {run} {side}".encode()).digest()
    words = {"state": int.from_bytes(digest[:16]), "inc": int.from_bytes(digest[16:]) | 1}
    return {"bit_generator": "PCG64", "state": words, "has_uint32": 0, "uinteger": 0}


def _play_block(
    instance: CompiledInstance | PythonInstance, block: Block, on_progress: OnProgress
) -> Rounds:
    length, size = block.losses.shape
    contexts = np.empty((length, 0)) if block.contexts is None else block.contexts
    columns = (block.losses, contexts, np.empty(length, np.int64), np.empty(length))
    whole = Rounds(*columns, np.zeros(size))
    for start in range(0, length, instance.stride):
        some = slice(start, start + instance.stride)
        part = Rounds._make([*(column[some] for column in columns), whole.chances])
        respond = None if block.respond is None else functools.partial(block.respond, start)
        instance.play(part, respond)
        on_progress(len(part.losses))
    return whole
