"""One HTML page about a run. It holds all that it needs, so it opens offline."""

from collections.abc import Iterable
from html import escape

from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs

from tccast.api.run import Run
from tccast.report import figures
from tccast.report.repeating import command_line
from tccast.report.wording import noise_floor, score_grid

SERIES_SHOWN = 6
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1b2430; max-width: 70rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .5rem; border-bottom: 1px solid #ddd; text-align: right; }
th:first-child, td:first-child, th:last-child, td:last-child { text-align: left; }
td:not(:last-child) { white-space: nowrap; }
.verdict { border-left: 4px solid #2380cf; background: #eaf2fa; padding: .6rem .9rem; }
pre { white-space: pre-wrap; background: #f1f3f5; padding: .6rem; }
"""


def report(run: Run) -> str:
    state, spec = run.state(), run.spec
    header, *rows = score_grid(state.ordered, run.task)
    floor = noise_floor(run.noise_floor())
    parts = [
        _tags("h1", [run.title]),
        _tags("p", [run.description, *filter(None, [spec.about.credit])]),
        f'<p class="verdict">{escape(run.verdict().text)}</p>',
        f"<table><tr>{_tags('th', header)}</tr>{''.join('<tr>' + _tags('td', row) + '</tr>' for row in rows)}</table>",
        f"<ul>{_tags('li', [*floor, run.hindsight(), *run.remarks(), *spec.about.notes])}</ul>",
    ]
    if state.ranked:
        charts = {
            f"{series}: forecasts from the last origin": figures.forecast_figure(run, state, series, -1, None)
            for series in run.task.targets[:SERIES_SHOWN]
        }
        charts |= figures.error_figures(run, state) | figures.cost_figures(state) | figures.explanation_figures(state)
        parts += [_tags("h2", [title]) + _chart(figure) for title, figure in charts.items()]
    made = [
        f"Run {run.id} ({state.status}) on {spec.hardware}.",
        ", ".join(f"{k} {v}" for k, v in spec.versions.items()),
    ]
    parts += [_tags("h2", ["To repeat it"]), _tags("pre", [command_line(spec)]), _tags("p", made)]
    head = (
        f'<meta charset="utf-8">{_tags("title", [run.title])}<style>{_STYLE}</style><script>{get_plotlyjs()}</script>'
    )
    return f'<!doctype html><html lang="en"><head>{head}</head><body>{"".join(parts)}</body></html>'


def _tags(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _chart(figure: Figure) -> str:
    figure.update_layout(template="plotly_white")
    return figure.to_html(full_html=False, include_plotlyjs=False, config={"displaylogo": False})
