"""A run in a notebook: its summary as a table, and the report's charts one by one."""

import jinja2

from regretless import charts
from regretless.charts.plots import label
from regretless.core.errors import InputError, quoted, suggestion
from regretless.forecast.output.results import results_of
from regretless.forecast.output.run import Run
from regretless.forecast.output.summary import Summary
from regretless.forecast.report import sections, track
from regretless.forecast.report.timeline import Timeline

_TIMES = "forecasts for two times or more"
_CHARTS = {
    "forecast": (sections.FORECAST, "a row with a forecast"),
    "weights": (sections.WEIGHTS, f"several experts, and {_TIMES}"),
    "loss": (sections.LOSS, f"outcomes and {_TIMES}"),
    "series": (sections.SERIES, "outcomes for several series"),
    "calibration": (sections.CALIBRATION, "quantiles with outcomes"),
}
"""Each chart's section of the report, and what it needs."""

# The classes keep a notebook from reading the text between two dollar signs as mathematics.
_TABLE = """\
<div class="tex2jax_ignore mathjax_ignore">
<p><strong>{{ summary.title }}</strong></p>
{% if summary.comparison %}<table>
<thead><tr>{% for title in summary.header %}<th>{{ title }}</th>{% endfor %}</tr></thead>
<tbody>{% for who, score, verdict in summary.comparison %}
<tr{% if loop.first %} style="font-weight: bold"{% endif %}>
<td style="text-align: left">{{ who }}</td><td>{{ score }}</td><td>{{ verdict }}</td></tr>
{% endfor %}</tbody></table>{% endif %}
<table><tbody>{% for label, text in summary.details %}
<tr><th style="text-align: left">{{ label }}</th><td style="text-align: left">{{ text }}</td></tr>
{% endfor %}</tbody></table>
{% for note in summary.notes %}<p>{{ note }}</p>{% endfor %}
</div>"""


def table_of(summary: Summary) -> str:
    return jinja2.Environment(autoescape=True).from_string(_TABLE).render(summary=summary)


def chart_of(run: Run, what: str, series: str | None) -> charts.Chart:
    if what not in _CHARTS:
        raise InputError(f"There is no chart {quoted(what)}. {suggestion(str(what), _CHARTS)}")
    if series is not None and (what != "forecast" or not run.roles.options.series):
        raise InputError("`series` chooses among the forecasts of a panel, and this is not one.")
    timeline, results, (title, needs) = Timeline(run), results_of(run), _CHARTS[what]
    made = {
        "forecast": sections.forecast(timeline, series),
        "series": sections.series(timeline, results),
        "calibration": sections.calibration(results),
    }.get(what, sections.over_time(timeline))
    parts = (part for section in made if section.title == title for part in section.parts)
    chart = next((part for part in parts if isinstance(part, charts.Chart)), None)
    if chart is None:
        raise InputError(f"The chart {quoted(what)} needs {needs}.")
    if what == "forecast" and (shown := series or track.heaviest_series(timeline)):
        chart = chart.properties(title=label(shown))
    return charts.themed(chart)
