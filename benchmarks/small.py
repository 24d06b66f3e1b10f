"""A script too short to compile: 1,000 rounds of ε-greedy on ten arms."""

import functools

from benchmarks.timing import Ratio, fastest, markdown, seconds_of, speed

OURS = """
import regretless as rl
policy = rl.bandits.EpsilonGreedy(10, epsilon=0.1)
for _ in range(1000):
    choice = policy.act()
    policy.learn(choice, reward=float(choice.arm == 3))
"""
PEERS = {
    "River": """
from river import bandit
policy = bandit.EpsilonGreedy(epsilon=0.1)
for _ in range(1000):
    arm = policy.pull(range(10))
    policy.update(arm, float(arm == 3))
""",
    "Vowpal Wabbit": """
import random, vowpalwabbit
model = vowpalwabbit.Workspace("--quiet --cb_explore 10 --epsilon 0.1")
for _ in range(1000):
    chances = model.predict("|")
    (arm,) = random.choices(range(10), chances)
    model.learn(f"{arm + 1}:{-(arm == 3)}:{chances[arm]} |")
""",
}


def measure() -> list[Ratio]:
    jobs = [functools.partial(seconds_of, "-c", script) for script in (OURS, *PEERS.values())]
    ours, *theirs = fastest(*jobs, repeats=9)
    return [
        speed("A whole script of 1,000 bandit rounds, empty cache", ours, seconds, peer)
        for peer, seconds in zip(PEERS, theirs, strict=True)
    ]


if __name__ == "__main__":
    print(markdown(measure()))
