"""The identity: the columns by which a row is known again on another day."""

from regretless.forecast.options import Options


def track_of(options: Options) -> list[str]:
    """A horizon that is a rank is no part of it, because that depends on the other rows."""
    return [*(role for role in ("series", "horizon") if role in options.columns), "level"]


def moment_of(options: Options) -> list[str]:
    return ["issued", "time"] if options.issued else ["time"]


def identity_of(options: Options) -> list[str]:
    return [*track_of(options), *moment_of(options)]
