"""Which column is what: the user's choices, and defaults for the rest."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from regretless.core import checks
from regretless.core.errors import InputError, listed, quoted
from regretless.core.specs import parse
from regretless.forecast.options import DEFAULT_RULE, Options
from regretless.meta.recipes import LATEST
from regretless.tables import Table, folded, nixtla

POINT = 0.0
"""The level of a forecast that is not a quantile."""

ExpertColumns = dict[float, dict[str, str]]


@dataclass(frozen=True)
class Roles:
    options: Options
    """With every default filled in, and columns named as the table names them."""
    experts: list[str]
    columns: ExpertColumns
    """For each level, each expert's column. Only a Nixtla table has levels besides `POINT`."""
    left_out: list[str]
    ignored: list[str] | None
    """Those left out on request; None if the experts were named."""
    notes: list[str]


def assign_roles(
    table: Table,
    given: Options,
    experts: list[str] | None,
    ignore: list[str] | None,
    known: Sequence[str] = (),
) -> Roles:
    """A column that `known` or the prior names is an expert, whatever it holds today.

    The `known` experts come first, under the names that they had, even if the table lacks them.
    """
    if experts is not None and ignore is not None:
        raise InputError("Give --experts or --ignore, not both.")
    notes: list[str] = []
    is_nixtla = nixtla.is_cross_validation(table)
    if is_nixtla:
        given = given.or_else(
            target=nixtla.TARGET, time=nixtla.TIME, issued=nixtla.ISSUED, series=[nixtla.SERIES]
        )
    if given.target is None:
        raise table.error(
            None, None, f"name the outcomes with --target. The columns are {listed(table.columns)}"
        )
    options = _with_table_names(table, given)
    taken = _role_columns(options)
    ignored = {table.find(name) for name in ignore or ()}
    if options.time is None:
        options = options.or_else(time=_only_date_column(table, {*taken, *ignored}, notes))
        taken = _role_columns(options)
    options = _with_defaults(options)

    named = {
        *map(folded, known),
        *map(folded, given.prior if isinstance(given.prior, dict) else ()),
    }
    # A context may well be the series or the horizon too.
    taken = [*taken, *(c for c in dict.fromkeys(options.context or ()) if c not in taken)]
    if options.target in (options.context or ()):
        raise table.error(None, options.target, "is the outcome, so it cannot be a context")
    free = [c for c in table.columns if c not in {*taken, *ignored}]
    free = [c for c in free if table.kind(c) == "number" or folded(c) in named]
    chosen = free if experts is None else [table.find(name) for name in experts]
    if twice := [name for name, times in Counter([*taken, *chosen]).items() if times > 1]:
        raise table.error(None, None, f"{listed(twice)} is named twice; a column has one role")
    if experts is None and "combined" in chosen and "combined" not in named:
        ours = [name for name in ("combined", "lower", "upper") if name in chosen]
        notes.append(
            f"Took {listed(ours)} for forecasts. Leave out an earlier run's results with --ignore."
        )
    columns = {POINT: {name: name for name in chosen}}
    if is_nixtla and options.quantile is None:
        columns = _by_level(table, chosen, free)
    used = {*taken, *(column for level in columns.values() for column in level.values())}
    left_out = [c for c in table.columns if c not in used]
    columns = _under_known_names(columns, known)
    names = list(dict.fromkeys([*known, *(name for level in columns.values() for name in level)]))
    if not names:
        raise table.error(None, None, "no column of numbers is left to serve as an expert")
    options = _with_prior_by_expert(options, names)
    return Roles(
        options, names, columns, left_out, sorted(ignored) if experts is None else None, notes
    )


def _under_known_names(columns: ExpertColumns, known: Sequence[str]) -> ExpertColumns:
    today = {name for level in columns.values() for name in level}
    earlier = {folded(name): name for name in known if name not in today}
    return {
        level: {earlier.get(folded(name), name): column for name, column in named.items()}
        for level, named in columns.items()
    }


def _with_prior_by_expert(options: Options, experts: list[str]) -> Options:
    """Names in a prior match as column names do: but for case and stray spaces."""
    if (prior := options.prior) is None:
        return options
    if isinstance(prior, dict):
        named = {folded(name): name for name in experts}
        prior = {n if n in experts else named.get(folded(n), n): w for n, w in prior.items()}
    weights = checks.per_action("The prior", prior, experts)
    checks.prior_weights(weights, experts)
    return dataclasses.replace(options, prior=dict(zip(experts, weights.tolist(), strict=True)))


def _with_table_names(table: Table, given: Options) -> Options:
    found: dict[str, Any] = {
        role: table.find(named) if isinstance(named, str) else list(map(table.find, named))
        for role, named in given.columns.items()
    }
    return dataclasses.replace(given, **found)


def _role_columns(options: Options) -> list[str]:
    named = [each for role, each in options.columns.items() if role != "context"]
    return [name for each in named for name in ([each] if isinstance(each, str) else each)]


def _only_date_column(table: Table, taken: set[str], notes: list[str]) -> str | None:
    dates = [c for c in table.columns if table.kind(c) == "time" and c not in taken]
    if len(dates) <= 1:
        return dates[0] if dates else None
    if not all(table.times(column).is_sorted() for column in dates):
        raise table.error(None, None, f"say with --time which of {listed(dates)} orders the rows")
    notes.append(f"Several columns hold dates ({listed(dates)}): rows are learned in file order.")
    return None


def _with_defaults(options: Options) -> Options:
    if options.quantile is not None:
        if options.loss is not None and not options.loss.startswith("pinball"):
            raise InputError(f"--quantile combines under pinball loss, not {options.loss}.")
        if options.interval is not None:
            raise InputError("--interval is for point forecasts; --quantile has its own bounds.")
        options = dataclasses.replace(options, loss="pinball(0.5)")
    options = options.or_else(rule=DEFAULT_RULE, loss="square", delay=0, block=1)
    named = parse(str(options.rule))
    is_first_recipe = named.name == "auto" and named.options.get("recipe") == 1
    options = options.or_else(recipe=1 if is_first_recipe else LATEST)
    if options.issued is not None and options.block != 1:
        raise InputError("--issued already says what each row knew; leave --block out.")
    if options.pool and not options.series:
        raise InputError("--pool shares weights across series; name them with --series.")
    for flag, span in (("--delay", options.delay), ("--block", options.block)):
        if isinstance(span, str) and options.time is None:
            raise InputError(f"{flag} {span} is a duration, which needs a --time column.")
    if options.issued is not None and options.time is None:
        raise InputError(f"--issued {quoted(options.issued)} needs a --time column too.")
    return options


def _by_level(table: Table, chosen: list[str], free: list[str]) -> ExpertColumns:
    """A model's interval columns come and go with its point column."""
    points = nixtla.model_columns(table, chosen).points
    offered = nixtla.model_columns(table, dict.fromkeys([*chosen, *free])).quantiles
    levels = {
        level: {model: column for model, column in columns.items() if model in points}
        for level, columns in offered.items()
    }
    return {POINT: points} | {level: columns for level, columns in levels.items() if columns}
