"""A simulation's curves, as a page or a picture."""

import textwrap
from pathlib import Path

import altair as alt
import numpy as np

from regretless import charts
from regretless.core.errors import InputError, listed
from regretless.core.figures import figure
from regretless.core.files import PathLike, check_folder_of
from regretless.core.protocol import Vector
from regretless.simulation import wording
from regretless.simulation.environments.base import Measure
from regretless.simulation.measurements import Measurements, Performance, Regret

_PAGES, _PICTURES = (".html", ".htm"), (".svg", ".png", ".pdf")
_BAND = "Lines are means, and bands hold the middle 90% of the runs."
_MEANINGS: dict[Measure, str] = {
    "regret": "The loss of the actions taken, less that of the best fixed action in hindsight.",
    "expected_regret": "Regret with each round's loss averaged over the learner's probabilities.",
    "pseudo_regret": "The mean loss of the actions taken, less that of the action best on average.",
    "dynamic_regret": "The mean loss of the actions taken, less the least mean of each round.",
}
_SUBTITLE_WIDTH = 100
_HEADROOM = 3
"""A bound more times the highest curve than this would flatten the curves."""


def check_report(path: PathLike) -> None:
    """Refuse, before the work, a path that no report could be written to."""
    if Path(path).suffix.lower() not in _PAGES + _PICTURES:
        raise InputError(f"{path}: a report's name must end with .html, .svg, .png or .pdf.")
    check_folder_of(path)


def write_report(
    result: Measurements, path: PathLike, measure: Measure, bounds: bool | None
) -> None:
    check_report(path)
    chart = comparison(result, measure, bounds)
    if Path(path).suffix.lower() in _PAGES:
        _page(result, measure, chart).save(path)
        return
    subtitle = [f"{wording.setting(result)}. {_BAND}"]
    drawn = _drawn(result, measure, bounds)
    above = [each for each in _drawn(result, measure, bounds=True) if each not in drawn]
    if above and bounds is None:
        heights = ", ".join(f"{each.learner} {figure(each.bound, 4)}" for each in above)
        subtitle += textwrap.wrap(f"Bounds too high to draw: {heights}.", _SUBTITLE_WIDTH)
    title = alt.Title(f"{wording.environment_name(result)} ", subtitle=subtitle)
    charts.save(chart.properties(title=title), path)


def comparison(result: Measurements, measure: Measure, bounds: bool | None) -> alt.LayerChart:
    """Every learner's curve, with the bounds that `Simulation.plot` says."""
    if measure not in wording.measures(result):
        raise InputError(f"Choose a measure from {listed(wording.measures(result))}.")
    learners = [each for each in result.learners if getattr(each, measure)]
    references = {}
    if result.lai_robbins and measure == "pseudo_regret":
        curve = result.lai_robbins * np.log(result.checkpoints)
        references = (
            {"Lai–Robbins": curve} if curve[-1] <= _ceiling(result, measure, bounds) else {}
        )
    return _curves(result, measure, learners, _drawn(result, measure, bounds), references)


def _ceiling(result: Measurements, measure: Measure, bounds: bool | None) -> float:
    if bounds is not None:
        return np.inf if bounds else -np.inf
    regrets = filter(None, (getattr(each, measure) for each in result.learners))
    return _HEADROOM * max(float(regret.paths.mean(axis=0).max()) for regret in regrets)


def _drawn(result: Measurements, measure: Measure, bounds: bool | None) -> list[Performance]:
    """The learners whose bound goes on the chart."""
    ceiling = _ceiling(result, measure, bounds)
    return [
        each
        for each in result.learners
        if each.bound_curve is not None and each.bound_curve[-1] <= ceiling
        if getattr(each, measure) and _bounds_measure(each, measure)
    ]


def _bounds_measure(learner: Performance, measure: Measure) -> bool:
    """Regret and expected regret have one mean, and that of pseudo-regret is no higher."""
    on_mean_regret = (
        learner.bound_on in ("regret", "expected_regret") and not learner.bound_confidence
    )
    return learner.bound_on == measure or (on_mean_regret and measure != "dynamic_regret")


def _curves(
    result: Measurements,
    measure: Measure,
    learners: list[Performance],
    bounded: list[Performance],
    references: dict[str, Vector],
) -> alt.LayerChart:
    regrets: dict[str, Regret] = {o.learner: getattr(o, measure) for o in learners}
    colours = {
        name: charts.COLOURS[place % len(charts.COLOURS)]
        for place, each in enumerate(result.learners)
        for name in (each.learner, f"{each.learner}: bound")
    }
    bounds = {f"{o.learner}: bound": o.bound_curve for o in bounded if o.bound_curve is not None}
    edges = {name: np.quantile(e.paths, (0.05, 0.95), axis=0) for name, e in regrets.items()}
    return charts.lines(
        result.checkpoints,
        {name: regret.paths.mean(axis=0) for name, regret in regrets.items()},
        x_title="Round",
        y_title=wording.NAMES[measure],
        bands={name: (lower, upper) for name, (lower, upper) in edges.items()},
        dashed=bounds | references,
        colours=colours,
    )


def _page(result: Measurements, measure: Measure, curves: charts.Chart) -> charts.Page:
    # The verdict is on the headline, as some learners may lack the measure that is drawn.
    headline, (headings, *rows) = result.headline, wording.cells(result)
    means = [getattr(each, headline).mean for each in result.learners]
    best, name = int(np.argmin(means)), wording.NAMES[headline].lower()
    verdict = "did best, with a mean" if len(rows) > 1 else "had a mean"
    lead = f"{rows[best][0]} {verdict} {name} of {figure(means[best], 4)}"
    lead += f", over {wording.setting(result)}."
    table = charts.Table(headings, rows, [best], numeric=range(1, len(headings) - 1))
    sections = [
        charts.Section(
            wording.NAMES[measure],
            [f"{_MEANINGS[measure]} {_BAND}", curves],
        ),
        charts.Section("After the last round", [table, *wording.remarks(result)]),
    ]
    for each in result.learners:
        if each.bound_on and each.bound_curve is not None:
            chart = _curves(result, each.bound_on, [each], [each], {})
            parts: list[str | charts.Chart] = [
                _MEANINGS[each.bound_on],
                chart.properties(height=200),
            ]
            sections.append(charts.Section(f"{each.learner} beside its bound", parts))
    return charts.Page(wording.environment_name(result), lead, sections)
