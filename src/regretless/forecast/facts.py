"""A run's figures as plain values: what `--json` prints, and what every summary is made from."""

from typing import Any

import polars as pl

from regretless.forecast.roles import POINT
from regretless.forecast.scores import Scores
from regretless.forecast.totals import AWAKE, OURS, THEIRS, is_headline

_NAMED_SERIES = 3


def facts_of(scores: Scores) -> dict[str, Any]:
    roles, options, found, standing = (
        scores.roles,
        scores.roles.options,
        scores.hindsight,
        scores.standing,
    )

    def by_expert(values: Any) -> dict[str, float]:
        return dict(zip(roles.experts, values.tolist(), strict=True))

    return {
        "rows": standing.counts.rows,
        "scored_rows": found.scored,
        "rows_without_experts": standing.counts.without_experts,
        "rule": options.rule,
        "loss": "pinball" if options.quantile else options.loss,
        "target": options.target,
        "time": options.time,
        "experts": roles.experts,
        "left_out": roles.left_out,
        "best_expert": None if found.best is None else roles.experts[found.best],
        "weights": by_expert(standing.summed_weights / standing.learners),
        "regret": found.regret,
        "bound": scores.bound,
        "bound_reason": scores.bound_reason,
        "mean_loss": found.mean_loss,
        "oracle_weights": {name: by_expert(weights) for name, weights in found.mixes.items()},
        "by_expert": _by_expert(scores),
        "series": _series(scores) if options.series else None,
        "quantiles": _quantiles(scores),
        "interval": _interval(scores) if options.interval else None,
        "daily": scores.daily,
        "notes": scores.notes,
    }


def series_ratios(scores: Scores) -> pl.DataFrame:
    """Each series' loss as a share of the plain mean's, least first."""
    ratio = (pl.col("combined") / pl.col("uniform")).fill_nan(1.0).round_sig_figs(12)
    scored = scores.totals.series.filter(pl.col("scored") > 0)
    return scored.select("series", ratio=ratio).sort("ratio", "series")


def _by_expert(scores: Scores) -> dict[str, dict[str, Any]]:
    return {
        name: {
            "rows": int(sums[AWAKE]),
            "mean_loss": sums[THEIRS] / sums[AWAKE] if sums[AWAKE] else None,
            "combined_mean_loss": sums[OURS] / sums[AWAKE] if sums[AWAKE] else None,
        }
        for name, sums in zip(scores.roles.experts, scores.totals.experts.T.tolist(), strict=True)
    }


def _series(scores: Scores) -> dict[str, Any]:
    ratios = series_ratios(scores)
    named = min(_NAMED_SERIES, ratios.height // 2)
    return {
        "count": scores.totals.series.height,
        "better_than_mean": int((ratios["ratio"] < 1).sum()),
        "helped_most": dict(ratios.head(named).iter_rows()),
        "helped_least": dict(ratios.tail(named).reverse().iter_rows()),
    }


def _quantiles(scores: Scores) -> dict[str, Any] | None:
    levels = scores.totals.levels.filter(pl.col("level") != POINT)
    if not levels.height:
        return None
    scored = levels["scored"].sum()
    shares = levels.select("level", (pl.col("below") / pl.col("scored")).fill_nan(None))
    return {
        "levels": shares["level"].to_list(),
        "share_below": shares["below"].to_list(),
        "mean_loss": {
            name: float(levels[name].sum()) / float(scored) if scored else None
            for name in ("combined", "uniform")
        },
        "left_out": scores.standing.counts.ragged,
    }


def _interval(scores: Scores) -> dict[str, Any]:
    options, levels = scores.roles.options, scores.totals.levels
    sums = levels.filter([is_headline(level, options) for level in levels["level"]]).row(
        0, named=True
    )
    return {
        "level": options.interval,
        "coverage": sums["covered"] / sums["scored"] if sums["scored"] else None,
        "mean_width": sums["width"] / sums["scored"] if sums["scored"] else None,
    }
