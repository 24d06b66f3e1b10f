"""The report on a run: the answer first, then the evidence."""

from collections.abc import Iterator

from regretless.charts import Page, Section, Table
from regretless.core.figures import counted, figure
from regretless.forecast.output.results import intervals_in, results_of
from regretless.forecast.output.run import Run
from regretless.forecast.output.summary import Summary, summarise
from regretless.forecast.report import sections, verdict
from regretless.forecast.report.names import shortened
from regretless.forecast.report.sections import Results
from regretless.forecast.report.timeline import Timeline
from regretless.forecast.scoring.scores import doubtful_experts

_SHORT_TABLE, _LONGEST_REMARK = 15, 1_000
_LABELS = {"Weights": "Next weights", "Bound": "Regret bound"}
_SHOWN_ELSEWHERE = ("Series", "Best", "Worst")
_METHOD = (
    "Chance is judged by a two-sided Diebold–Mariano test at the 5% level, on the differences in "
    "loss added up by time, allowing for autocorrelation and for forecasts that overlap. The best "
    "single expert is picked in hindsight, which favours it: nobody knew beforehand which it was."
)
_PARTIAL = (
    "This is one of a series of daily runs. The scores cover them all, but the mean weights and "
    "the charts over time cover only the rows that this run held. For the whole history and a "
    "test for chance, combine the whole table without a state."
)


def page_of(run: Run) -> Page:
    timeline, results = Timeline(run), results_of(run)
    summary = summarise(run.scores, results)
    parts = [
        *sections.forecast(timeline),
        *_scores(timeline, results, summary),
        *sections.series(timeline, results),
        *sections.calibration(results),
        *sections.over_time(timeline),
        Section("The experts", sections.experts(timeline, results, _SHORT_TABLE)),
        _about(summary),
    ]
    if len(results["experts"]) > _SHORT_TABLE:
        parts.append(Section("All the experts", sections.experts(timeline, results)))
    return Page(
        _title(results),
        verdict.lead(timeline, results),
        parts,
        dict(_figures(timeline, results)),
        warnings=doubtful_experts(run.roles, run.scores.totals.losses)
        + ([] if timeline.is_whole else [_PARTIAL]),
        footer=_METHOD if summary.comparison and timeline.is_whole else "",
    )


def _title(results: Results) -> str:
    """Nixtla tables and hubs call every target "y", which tells a reader nothing."""
    if results["target"] != "y":
        return f"Combined forecast of {shortened(results['target'])}"
    count = results["series"]["count"] if results["series"] else 1
    return "Combined forecast" + (f" of {count:,} series" if count > 1 else "")


def _figures(timeline: Timeline, results: Results) -> Iterator[tuple[str, str | int]]:
    if results["best_expert"] is None:
        return
    loss = timeline.loss
    to_best, to_mean = verdict.margins(timeline, results)
    yield loss.unit, figure(loss.in_unit(results["mean_loss"]["combined"]), 4)
    yield "Against the best expert", to_best
    yield "Against the plain mean", to_mean
    if intervals := intervals_in(results):
        interval = intervals[-1]
        yield f"Inside the {100 * interval['level']:g}% interval", f"{interval['coverage']:.1%}"
    else:
        yield "Rows scored", results["scored_rows"]


def _scores(timeline: Timeline, results: Results, summary: Summary) -> Iterator[Section]:
    if not summary.comparison:
        return
    rows = [(shortened(who, 90), score, margin) for who, score, margin in summary.comparison]
    if results["mean_loss"]["best_expert"] is None:
        name, in_unit = timeline.run.scores.rival, timeline.loss.in_unit
        best = results["by_expert"][name]
        ours = figure(in_unit(best["combined_mean_loss"]))
        shared = f"on its {counted(best['rows'], 'row')}, where we scored {ours}"
        rows[2] = (f"Best expert ({shortened(name)}), {shared}", *rows[2][1:])
    header = ("Forecast", *summary.header[1:])
    yield Section("Scores", [Table(header, rows, highlight=[0], numeric=[1, 2])])


def _about(summary: Summary) -> Section:
    rows = [
        (_LABELS.get(label, label).replace(" ", "\xa0"), shortened(text, _LONGEST_REMARK))
        for label, text in [*summary.details, *(("Note", note) for note in summary.notes)]
        if label not in _SHOWN_ELSEWHERE
    ]
    return Section("About this run", [summary.title, Table(("Item", "Detail"), rows)])
