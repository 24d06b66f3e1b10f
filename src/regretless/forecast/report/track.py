"""One series' forecast against its outcome, with its interval: the chart to zoom into."""

import math
from dataclasses import dataclass

import altair as alt
import numpy as np
import polars as pl

from regretless.charts.plots import label, positions
from regretless.charts.theme import COLOURS, HEIGHT, INK, WIDTH
from regretless.core.errors import InputError, quoted, suggestion
from regretless.forecast.inputs.roles import POINT
from regretless.forecast.report.names import shortened
from regretless.forecast.report.timeline import Timeline, means_by

MOST_TIMES = 2_000
_FEW_TIMES = 60
_USUAL_COVERAGE = 0.9
_COLOURS = {"outcome": INK, "combined": COLOURS[1], "lower": "#f7d9c0"}


@dataclass(frozen=True)
class Track:
    points: pl.DataFrame
    """`time`, `outcome`, `combined` and, with a band, `lower` and `upper`."""
    name: str
    band: str | None

    def averaged(self, timeline: Timeline) -> "Track":
        """Over at most a quarter of `MOST_TIMES` periods, which is what a page's width can show."""
        groups = timeline.periods(self.points["time"].to_numpy(), MOST_TIMES // 4)
        means = {column.name: means_by(groups, column.to_numpy()) for column in self.points}
        return Track(pl.DataFrame(means), self.name, self.band)

    def latest(self, count: int) -> "Track":
        return Track(self.points.tail(count), self.name, self.band)


def heaviest_series(timeline: Timeline) -> str | None:
    """Of the series with a forecast, the one with the most loss; None outside a panel."""
    if not timeline.rows.present("series"):
        return None
    at_hand = timeline.rows.index.filter(timeline.issued).select(
        pl.col("series").unique().cast(pl.String)
    )
    totals = at_hand.join(timeline.run.scores.totals.losses.series, "series", "left")
    return str(totals.sort("combined", "series", descending=True, nulls_last=True)["series"][0])


def track_of(timeline: Timeline, series: str | None) -> Track:
    """Where a time was forecast more than once, the forecast that was made last."""
    rows, options = timeline.rows, timeline.run.roles.options
    index = rows.index
    if series is not None:
        names = index["series"].cast(pl.String)
        index = index.filter(names == series)
        if not index.height:
            advice = suggestion(series, names.unique().sort())
            raise InputError(f"There is no series {quoted(series)}. {advice}")
    order = [pl.col("combined").is_nan(), *(-pl.col(name) for name in rows.present("issued"))]
    for name in rows.present("horizon"):
        horizon = pl.col(name).cast(pl.String)
        order += [horizon.cast(pl.Float64, strict=False), horizon]
    index = index.sort("time", *order).unique(rows.present("time", "level"), keep="first")

    levels = index["level"].unique().sort().to_list() if rows.present("level") else [POINT]
    middle = POINT if POINT in levels else min(levels, key=lambda level: abs(level - 0.5))
    central = index.filter(pl.col("level") == middle) if len(levels) > 1 else index
    suffix, coverage = [("", None), *options.intervals.items()][-1]
    widest = {end: pl.col(f"{end}{suffix}") for end in ("lower", "upper") if coverage}
    points = central.select("time", "outcome", "combined", **widest)
    if coverage is None and (ends := _ends([level for level in levels if level != POINT])):
        coverage = ends[1] - ends[0]
        for name, level in zip(("lower", "upper"), ends, strict=True):
            end = index.filter(pl.col("level") == level).select("time", **{name: "combined"})
            points = points.join(end, "time", "left")
    name = "Combination" if middle == POINT else f"Combination, {100 * middle:g}% quantile"
    band = None if coverage is None else f"{100 * coverage:.4g}% interval"
    return Track(points.sort("time"), name, band)


def _ends(levels: list[float]) -> tuple[float, float] | None:
    lower, upper = [q for q in levels if q < 0.5], [q for q in levels if q > 0.5]
    if not lower or not upper:
        return None
    tail = (1 - _USUAL_COVERAGE) / 2
    low = min(lower, key=lambda level: abs(math.log(level / tail)))
    return low, min(upper, key=lambda level: abs(level - (1 - low)))


def _shown_range(points: pl.DataFrame) -> list[float]:
    """A series' first intervals are very wide, and may run off the chart, or all else is flat."""
    lines = pl.col("outcome", "combined")
    lowest = pl.min_horizontal(lines.min(), pl.col("^lower$").quantile(0.02)).alias("lowest")
    highest = pl.max_horizontal(lines.max(), pl.col("^upper$").quantile(0.98))
    return [end or 0.0 for end in points.select(lowest, highest).row(0)]


def plot(timeline: Timeline, track: Track) -> alt.LayerChart:
    times = timeline.axis(track.points["time"].to_numpy())
    is_dated = times.dtype.kind == "M"
    x = positions(times)
    values = pl.exclude("time")
    points = track.points.select(pl.when(values.is_finite()).then(values.round_sig_figs(7)))
    data = alt.InlineData(points.with_columns(x=x).write_json(), {"type": "json"})

    y_title = label(shortened(str(timeline.run.roles.options.target)))
    x_title, ends = shortened(timeline.title), times[[0, -1]]
    if is_dated:
        span = " to ".join(dict.fromkeys(np.datetime_as_string(ends, "D")))
        across = alt.X("x:T", title=f"{x_title}, {span}", scale=alt.Scale(type="utc", padding=6))
        clock = "" if (x % 86_400_000 == 0).all() else " %H:%M"
        when = alt.Tooltip("x:T", title="Time", format=f"%Y-%m-%d{clock}", formatType="utc")
    else:
        across = alt.X("x:Q", title=label(x_title)).scale(nice=False, zero=False, padding=6)
        if (x % 1 == 0).all():
            across = across.axis(format="~f", tickCount=int(np.clip(np.ptp(x), 1, 7)))
        when = alt.Tooltip("x:Q", title="At")
    named = {"outcome": "Outcome", "combined": track.name, "lower": track.band}
    drawn = {f: name for f, name in named.items() if name and points[f].is_not_null().any()}
    colours = {name: _COLOURS[field] for field, name in drawn.items()}
    scale = alt.Scale(domain=list(colours), range=list(colours.values()))
    key = alt.Legend(orient="top", title=None, symbolType="square", symbolOpacity=1)
    heights = alt.Scale(zero=False, nice=False, padding=8, domain=_shown_range(points))

    def layer(field: str) -> alt.Chart:
        up = alt.Y(f"{field}:Q", title=y_title, scale=heights)
        chart: alt.Chart = alt.Chart().transform_calculate(name=repr(drawn[field]))
        return chart.encode(across, up, alt.Color("name:N", scale=scale, legend=key))

    tooltip = [when, *(alt.Tooltip(f"{f}:Q", format=",.6~r", title=f) for f in points.columns)]
    curves = [layer(field) for field in drawn if field != "lower"]
    layers = [curve.mark_line(strokeWidth=1.5 if len(x) <= 200 else 1.1) for curve in curves]
    if "lower" in drawn:
        layers.insert(0, layer("lower").mark_area(opacity=0.8, clip=True).encode(alt.Y2("upper:Q")))
    size, opacity = (30, 1) if len(x) <= _FEW_TIMES else (150, 0)
    layers += [c.mark_circle(size=size, opacity=opacity).encode(tooltip=tooltip) for c in curves]
    # A bare wheel must go on scrolling the page. Browsers report a pinch as Ctrl and the wheel.
    zoom = alt.selection_interval(
        "zoom", bind="scales", encodings=["x"], zoom="wheel![event.ctrlKey || event.metaKey]"
    )
    layers[0] = layers[0].add_params(zoom)
    return alt.LayerChart(data=data, layer=layers, width=WIDTH, height=HEIGHT)
