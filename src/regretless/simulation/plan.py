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
from regretless.simulation.bounds import path_bound
from regretless.simulation.entrants import Entrant
from regretless.simulation.environment import MEASURES, Block, Environment
from regretless.simulation.ledger import Ledger, enter, fresh_ledger
from regretless.simulation.own_environment import OwnEnvironment
from regretless.simulation.players import CompiledPlayer, PlainPlayer
from regretless.simulation.quadratic import Quadratic
from regretless.simulation.seats import Rounds, play

Tick = Callable[[int], None]
"""Told of each few rounds played. It may raise, to stop the work."""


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
    entrants: Sequence[Entrant]
    checkpoints: Indices
    runs: int
    seed: int

    @property
    def rounds(self) -> int:
        return int(self.checkpoints[-1])

    @property
    def calls_python(self) -> bool:
        """Such code would only queue for the interpreter, and a user's may be unsafe on threads."""
        is_plain = any(entrant.seat is None for entrant in self.entrants)
        return is_plain or isinstance(self.environment, OwnEnvironment)

    def parts(self, most: int) -> list[range]:
        """The runs, in consecutive ranges of about equal length."""
        count = min(self.runs, most)
        return [range(self.runs * i // count, self.runs * (i + 1) // count) for i in range(count)]

    def play(self, runs: range, tick: Tick = lambda rounds: None) -> Runs:
        """Play these runs. Each depends on the seed and its own number alone."""
        environment = self.environment
        players = [
            each.player(environment, job)
            for each, job in zip(self.entrants, self._jobs, strict=True)
        ]
        regrets = np.empty((len(runs), len(players), len(self.checkpoints), len(MEASURES)))
        bounds = np.empty((len(runs), len(players)))
        # Handing a generator to compiled code is slow the first time, so these two are reseeded.
        theirs, ours = Generator(PCG64(0)), Generator(PCG64(0))
        for row, run in enumerate(runs):
            seeds = [_generator_state(self.seed, run, side) for side in ("theirs", "ours")]
            for column, (entrant, player) in enumerate(zip(self.entrants, players, strict=True)):
                theirs.bit_generator.state, ours.bit_generator.state = seeds
                player.start(ours)
                ledger = self._run(player, theirs, tick)
                if not np.isfinite(ledger.regrets[-1, 0]):
                    raise InputError(f"{entrant.label} played a point that is not finite.")
                regrets[row, column] = ledger.regrets
                bounds[row, column] = path_bound(player.learner, environment, ledger)
        return Runs(regrets, bounds)

    @functools.cached_property
    def _jobs(self) -> list[Job[bool]]:
        """One for each learner over all its runs, however those are shared out."""
        return [Job(play, self.rounds * self.runs) for _ in self.entrants]

    def _run(self, player: CompiledPlayer | PlainPlayer, rng: Generator, tick: Tick) -> Ledger:
        size, played = self.environment.actions, 0
        ledger = fresh_ledger(self.checkpoints, size, isinstance(self.environment, Quadratic))
        for block in self.environment.blocks(self.rounds, rng):
            rounds = _play_block(player, block, tick)
            means = np.empty((0, size)) if block.means is None else block.means
            enter(ledger, played, block.losses.ravel(), means, rounds.actions, rounds.expected)
            played += len(block.losses)
        return ledger


def _generator_state(seed: int, run: int, side: str) -> Any:
    """A hash for a state, as `SeedSequence` would give in the time of five hundred rounds."""
    digest = hashlib.sha256(f"{seed} {run} {side}".encode()).digest()
    words = {"state": int.from_bytes(digest[:16]), "inc": int.from_bytes(digest[16:]) | 1}
    return {"bit_generator": "PCG64", "state": words, "has_uint32": 0, "uinteger": 0}


def _play_block(player: CompiledPlayer | PlainPlayer, block: Block, tick: Tick) -> Rounds:
    length, size = block.losses.shape
    contexts = np.empty((length, 0)) if block.contexts is None else block.contexts
    columns = (block.losses, contexts, np.empty(length, np.int64), np.empty(length))
    whole = Rounds(*columns, np.zeros(size))
    for start in range(0, length, player.stride):
        some = slice(start, start + player.stride)
        part = Rounds._make([*(column[some] for column in columns), whole.chances])
        player.play(part, block.respond and functools.partial(block.respond, start))
        tick(len(part.losses))
    return whole
