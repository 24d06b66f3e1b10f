"""One HTML file that needs no network: a title, a lead sentence, and sections."""

import contextlib
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import metadata, resources
from typing import Any

import jinja2
import vl_convert

from regretless.charts.theme import Chart, specification
from regretless.core.errors import InputError
from regretless.core.figures import figure
from regretless.core.files import PathLike, cache_folder, replacing

Value = str | int | float | None


@dataclass(frozen=True)
class Table:
    """Numbers are formatted for reading, and their columns set flush right."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Value]]
    highlight: Sequence[int] = ()
    """The rows to stress, counted from 0."""
    numeric: Sequence[int] = ()
    """Columns of text to align as numbers, such as "12 ± 3"."""

    def is_numeric(self, column: int) -> bool:
        return column in self.numeric or not any(isinstance(row[column], str) for row in self.rows)


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[str | Table | Chart]
    """Paragraphs, tables and charts, from the top."""


@dataclass(frozen=True)
class Page:
    """A report. Every string in it is shown as text, never read as HTML."""

    title: str
    lead: str
    """The finding, in a sentence or two."""
    sections: Sequence[Section]
    figures: Mapping[str, Value] = field(default_factory=dict)
    """A few headline figures, by label, shown large under the lead."""
    warnings: Sequence[str] = ()
    footer: str = ""

    def html(self) -> str:
        parts = [part for section in self.sections for part in section.parts]
        has_charts = any(isinstance(part, Chart) for part in parts)
        return _template().render(page=self, bundle=_bundle() if has_charts else "")

    def save(self, path: PathLike) -> None:
        """Write the page. A failure leaves the old file."""
        contents = self.html().encode(errors="replace")
        with replacing(path) as stream:
            stream.write(contents)


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(shown=_shown, specification=_page_width_spec)
    environment.tests["table"] = lambda part: isinstance(part, Table)
    source = resources.files("regretless.charts").joinpath("page.html").read_text("utf-8")
    return environment.from_string(source)


@functools.cache
def _bundle() -> str:
    """Vega as one script. Bundling takes seconds, so the result is kept on disk if it can be."""
    kept = cache_folder() / f"vega-{metadata.version('vl-convert-python')}.js"
    with contextlib.suppress(OSError, UnicodeError):
        return kept.read_bytes().decode()
    bundle = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with contextlib.suppress(OSError, InputError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        with replacing(kept) as stream:
            stream.write(bundle.encode())
    return bundle


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return value
    return f"{value:,}" if hasattr(value, "__index__") else figure(value)


def _page_width_spec(chart: Chart) -> dict[str, Any]:
    """A single plot takes the page's width; joined plots keep their own."""
    spec = specification(chart)
    if "mark" in spec or "layer" in spec:
        spec.update(width="container", autosize={"type": "fit-x", "contains": "padding"})
    return spec
