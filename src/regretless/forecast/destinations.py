"""The files that a run writes: checked before the work, and written all or none after it."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from regretless.core.errors import InputError
from regretless.core.files import PathLike, check_destination, replacing
from regretless.forecast.running import Run
from regretless.forecast.sources import is_hub
from regretless.tables import check_parts_folder, check_writable, hubverse, write_tables


@dataclass(frozen=True)
class Destinations:
    out: PathLike | None = None
    weights: PathLike | None = None
    state: PathLike | None = None
    submission: PathLike | None = None
    report: PathLike | None = None

    @property
    def model_id(self) -> str | None:
        return None if self.submission is None else Path(self.submission).name

    @property
    def tables(self) -> dict[str, PathLike]:
        named = {"out": self.out, "weights": self.weights}
        return {name: path for name, path in named.items() if path is not None}

    def check(self, data: Any, *, in_parts: bool) -> None:
        """`in_parts` if each table is to be a folder of Parquet files."""
        for path in self.tables.values():
            (check_parts_folder if in_parts else check_writable)(path)
        if self.report is not None:
            check_destination(self.report, _check_page_name)
        is_path = isinstance(data, str | os.PathLike) and str(data) != "-"
        if self.model_id is not None:
            hubverse.check_model_id(self.model_id)
            if not (is_path and is_hub(data)):
                raise InputError("--submission needs a hub's folder as the input.")
            if self.state is not None:
                raise InputError("--submission writes every round of the hub; leave --state out.")
        self._refuse_overlaps(Path(data).resolve() if is_path else None)

    def _refuse_overlaps(self, source: Path | None) -> None:
        seen = {source: "the input"} if source else {}
        for name, path in vars(self).items():
            if path is None:
                continue
            target = Path(path).resolve()
            for place, other in seen.items():
                if place.is_relative_to(target) and (name != "submission" or place == target):
                    raise InputError(f"{path}: --{name} would overwrite {other}.")
            is_inside = source is not None and source in target.parents and not is_hub(source)
            if is_inside and target.suffix.lower() in ("", ".parquet"):
                raise InputError(f"{path}: is inside the input, and would become a part of it.")
            seen[target] = f"--{name}"

    def write(self, run: Run, hub: hubverse.Hub | None) -> None:
        """Everything but the state, which comes last: a run that dies here can be repeated."""
        outputs = run.outputs()
        tables = {self.tables[name]: table for name, table in outputs.tables(self.tables).items()}
        with contextlib.ExitStack() as drafts:
            if self.report is not None:
                from regretless.forecast.report.page import page_of

                contents = page_of(run).html().encode(errors="replace")
                stream = drafts.enter_context(replacing(self.report))
                stream.write(contents)
                stream.flush()  # A full disk must show before any table takes its place.
            try:
                write_tables(tables)
            except BrokenPipeError:
                drafts.close()  # As after `| head`: the other files are in place by now.
                raise
        if hub is not None and self.submission is not None:
            combined = np.asarray(outputs.column("combined"))
            folder = Path(self.submission)
            hubverse.write_submission(hub, combined, folder.parent, folder.name)


def _check_page_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a report's name must end in .html.")
