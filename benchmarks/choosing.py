"""Whether a job is compiled when that pays: the default against the better of the two ways."""

import functools
import sys
import tempfile

from benchmarks.timing import Ratio, duration, markdown, seconds_of

ROWS = (100, 1_000, 3_000, 10_000, 30_000, 100_000, 1_000_000)
EXPERTS = (3, 30, 300)
JOB = """
import sys, numpy as np, regretless as rl
rule, rows, experts = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
table = np.random.default_rng(0).random((experts + 1, rows)).T
print(rl.combine(table, 0, rule=rule))
"""


def regret(job, warm_cache):
    """The default's seconds, and those of the better way, if either way is quicker."""
    run = functools.partial(seconds_of, "-c", JOB, *job, cache=warm_cache)
    ours = run()
    return ours, min(ours, *(run(compile=way, limit=ours) for way in "01"))


def worst_case(rule, warm_cache):
    found = {}
    for job in ((rule, rows, experts) for experts in EXPERTS for rows in ROWS):
        ours, best = found[job] = regret(job, warm_cache)
        print(*job, "warm" if warm_cache else "cold", f"{ours:.2f} {best:.2f}", file=sys.stderr)
    (_, rows, experts), (ours, best) = max(found.items(), key=lambda item: item[1][0] / item[1][1])
    work = f"`{rule}` on {len(found)} sizes of table, {'warm' if warm_cache else 'empty'} cache"
    detail = f"{duration(ours)} against {duration(best)}, at {rows:,} rows × {experts}"
    return Ratio(work, ours / best, "× the better way's time, at worst", detail, at_most=2)


def measure():
    ratios = []
    for rule in ("mlpol", "auto"):
        with tempfile.TemporaryDirectory() as cache:
            seconds_of("-c", JOB, rule, 100, 3, cache=cache, compile="1")
            ratios += [worst_case(rule, None), worst_case(rule, cache)]
    return ratios


if __name__ == "__main__":
    print(markdown(measure()))
