"""How `auto` and its rivals compare with the plain mean on real tables.

`REGRETLESS_DATA` names the folder of the suites; without it only the made tables are run.
Name suites as arguments to run only those.
"""

import json
import os
import sys
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from benchmarks.made_tables import FRESH
from benchmarks.scoring import Table

LISTINGS = {
    "published": ["suite.json"],
    "backtests": ["suite.json"],
    "forecasts": ["suite.json", "panels.json"],
}
RULES = {
    "Median": "median",
    "MLpol": "mlpol",
    "Inverse error": "inverse_error",
    "Recipe 1": "auto(recipe=1)",
    "`auto`": "auto",
}
LEVEL = 0.9


def listed_tables(folder):
    for listing in LISTINGS[folder.name]:
        for entry in json.loads((folder / listing).read_text()):
            if (words := entry["args"]) is not None:
                options = {
                    flag[2:]: value.split(",") if flag in ("--experts", "--ignore") else value
                    for flag, value in zip(words[::2], words[1::2], strict=True)
                }
                yield Table(entry["file"].split(".")[0], folder / entry["file"], options)


def made_tables():
    for recipe in FRESH:
        options = {"target": "y", "delay": recipe.delay, "block": recipe.block}
        yield Table(recipe.name, recipe.table(), options)


def figures_of(table):
    """Scores, and then the interval's score over recipe 1's and its coverage."""
    figures = {"Greedy": table.score(table.greedy_selection())}
    for title, rule in RULES.items():
        figures[title] = table.score(table.column("combined", rule=rule))
    if "hub_ensemble" in table.options.get("ignore", ()):
        figures["Hub"] = table.score(table.column("hub_ensemble", rule="mean"))
    if table.loss in ("square", "absolute"):
        ours, misses = table.interval_scores(LEVEL)
        figures["Interval"] = table.ratio(
            ours, table.interval_scores(LEVEL, rule="auto(recipe=1)")[0]
        )
        figures["Covers"] = float(np.mean(misses[~np.isnan(misses)] == 0))
    return figures


def print_suite(title, tables):
    titles = ["Greedy", *RULES, "Hub", "Interval", "Covers"]

    def print_row(name, figures):
        cells = (f"{figures[title]:.3f}" if title in figures else "" for title in titles)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    print(f"\n| {title} | {' | '.join(titles)} |\n|---|{'--:|' * len(titles)}")
    columns = {}
    for table in tables:
        figures = figures_of(table)
        print_row(table.name, figures)
        for column, figure in figures.items():
            columns.setdefault(column, []).append(figure)
    print_row("Geometric mean", {name: geometric_mean(each) for name, each in columns.items()})
    print_row("Worst", {name: max(each) for name, each in columns.items() if name != "Covers"})


if __name__ == "__main__":
    data = os.environ.get("REGRETLESS_DATA")
    print("Error over the plain mean's, which scores 1.")
    for suite in sys.argv[1:] or [*(LISTINGS if data else ()), "fresh"]:
        print_suite(suite, made_tables() if suite == "fresh" else listed_tables(Path(data) / suite))
