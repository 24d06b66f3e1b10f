"""The optional parts, and how to install one that is missing."""

import importlib.util

from regretless.core.errors import InputError

_MODULES = {
    "dask": ("distributed",),
    "excel": ("fastexcel", "xlsxwriter"),
    "live": ("alembic", "fastapi", "prometheus_client", "sqlalchemy", "uvicorn"),
    "postgres": ("psycopg",),
    "river": ("river",),
}


class MissingExtra(InputError, ImportError):
    """A command prints it as it does bad input, and a program can catch it around an import."""


def require(extra: str, feature: str) -> None:
    """Refuse `feature`, which starts a sentence, unless `extra` is installed."""
    if not all(map(importlib.util.find_spec, _MODULES[extra])):
        raise MissingExtra(f"{feature} needs the extra {extra!r}: {install_line(extra)}")


def install_line(extra: str) -> str:
    """It names the extra's own packages, so that it works wherever regretless came from."""
    from importlib import metadata

    declared = (line.partition(";") for line in metadata.requires("regretless") or ())
    wanted = [f'"{package}"' for package, _, marker in declared if f"'{extra}'" in marker]
    return " ".join(["pip install", *wanted])
