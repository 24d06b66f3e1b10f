"""A chart as an SVG, PNG or PDF file."""

import json
from pathlib import Path
from typing import Any

import vl_convert

from regretless.charts.theme import POINTER_TARGETS, Chart, specification
from regretless.core.errors import InputError
from regretless.core.files import PathLike, replacing


def _static_spec(chart: Chart) -> dict[str, Any]:
    """The spec without the invisible marks that trigger tooltips: most of an SVG file's size."""

    def visible(node: dict[str, Any]) -> dict[str, Any]:
        if "layer" in node:
            node["layer"] = [part for part in node["layer"] if part.get("mark") != POINTER_TARGETS]
        return node

    spec: dict[str, Any] = json.loads(json.dumps(specification(chart)), object_hook=visible)
    return spec


def picture(chart: Chart, path: PathLike) -> bytes:
    """The contents of a picture file, in the format that `path` ends with."""
    match Path(path).suffix.lower():
        case ".svg":
            return vl_convert.vegalite_to_svg(_static_spec(chart), allowed_base_urls=[]).encode()
        case ".png":
            return vl_convert.vegalite_to_png(_static_spec(chart), scale=2, allowed_base_urls=[])
        case ".pdf":
            return vl_convert.vegalite_to_pdf(_static_spec(chart), allowed_base_urls=[])
    raise InputError(f"{path}: a picture's name must end with .svg, .png or .pdf.")


def save(chart: Chart, path: PathLike) -> None:
    """Write `chart` as SVG, PNG or PDF. A failure leaves the old file."""
    contents = picture(chart, path)
    with replacing(path) as stream:
        stream.write(contents)
