"""Checks of what callers send, so that both databases store it unchanged."""

import json
import numbers
import re
import uuid
from collections.abc import Iterable, Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Any

from regretless.core import checks, durations
from regretless.core.errors import InputError, quoted

LONGEST_NAME = 200
LONGEST_CONTEXT = 65_536
MOST_ARMS = 1000
LONGEST_WAIT = 366 * 86_400

_UNSTORABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def text(what: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip() or len(value) > LONGEST_NAME:
        raise InputError(
            f"{what} must be text of 1 to {LONGEST_NAME} characters, not {quoted(value)}."
        )
    if _UNSTORABLE.search(value):
        raise InputError(f"{what} may not hold control characters: {quoted(value)}.")
    return str(value)


def experiment_name(value: object) -> str:
    name = text("An experiment's name", value)
    if "/" in name or name in (".", ".."):
        raise InputError(f"An experiment's name goes in a URL, so it cannot be {quoted(name)}.")
    return name


def decision_id(value: object) -> str:
    if isinstance(value, numbers.Integral | uuid.UUID) and not isinstance(value, bool):
        value = str(value)
    given = text("A decision's id", value)
    if {".", ".."} & set(given.split("/")):
        raise InputError(f"A decision's id goes in a URL, so it cannot be {quoted(given)}.")
    return given


def arm_names(arms: object) -> tuple[str, ...]:
    if isinstance(arms, str | Mapping) or not isinstance(arms, Iterable):
        raise InputError(f"The arms must be a list of names, not {quoted(arms)}.")
    names = [text("An arm's name", arm) for arm in arms]
    checks.whole_number("The number of arms", len(names), least=1, most=MOST_ARMS)
    return checks.action_names(names, "arms")


def seconds(wait: object) -> float:
    """
    >>> seconds("10m"), seconds("1h 30m"), seconds(timedelta(days=1)), seconds(0.5)
    (600.0, 5400.0, 86400.0, 0.5)
    """
    if isinstance(wait, timedelta):
        wait = wait.total_seconds()
    elif isinstance(wait, str):
        parts = durations.parts_of(wait)
        # Months, quarters and years have no fixed length in seconds.
        if not parts or any(unit not in durations.SECONDS for _, unit in parts):
            raise InputError(f"wait must be a duration such as 30s, 10m or 1d, not {quoted(wait)}.")
        wait = sum(count * durations.SECONDS[unit] for count, unit in parts)
    return checks.number("wait, in seconds,", wait, least=0.001, most=LONGEST_WAIT)


def context_json(context: object) -> str | None:
    """The context as it is logged. The policy reads this, so that the log can stand in for it."""
    if context is None:
        return None
    try:
        written = json.dumps(context, allow_nan=False, default=_plain, separators=(",", ":"))
    except (TypeError, ValueError, RecursionError):
        written = ""
    if len(written) > LONGEST_CONTEXT:
        raise InputError(f"A context may take at most {LONGEST_CONTEXT:,} characters as JSON.")
    if not written.startswith(("{", "[")):
        raise InputError(
            "A context must map names to text and finite numbers, or be a list of numbers. "
            "Use None for a missing value."
        )
    return written


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return float(value)
    if hasattr(value, "items"):
        return dict(value.items())
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError
