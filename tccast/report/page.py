"""One HTML page about a run. It holds all that it needs, so it opens offline."""

from collections.abc import Iterable
from html import escape

from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs

from tccast.report import figures
from tccast.report.repeating import command_line
from tccast.report.sentences import judge
from tccast.report.wording import describe_run, noise_floor, score_grid
from tccast.results.results import Results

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


def page(results: Results, *extra_notes: str) -> str:
    spec = results.spec
    header, *rows = score_grid(results)
    verdict = judge(results)
    floor = noise_floor(results.noise_floor())
    parts = [
        _tags("h1", [spec.title]),
        _tags("p", [describe_run(results), *filter(None, [spec.about.credit])]),
        f'<p class="verdict">{escape(verdict.text)}</p>',
        f"<ul>{_tags('li', verdict.cautions)}</ul>",
        f"<table><tr>{_tags('th', header)}</tr>{''.join('<tr>' + _tags('td', row) + '</tr>' for row in rows)}</table>",
        f"<ul>{_tags('li', [*floor, *filter(None, extra_notes), *results.remarks(), *spec.about.notes])}</ul>",
    ]
    if results.ranked:
        charts = {
            "Gap to the best, with its 80% interval and the chance of being best": figures.ranking_figure(results)
        }
        charts |= {
            f"{series}: forecasts from the last origin": figures.forecast_figure(results, series, -1, None)
            for series in results.task.targets[:SERIES_SHOWN]
        }
        charts |= figures.error_figures(results) | figures.cost_figures(results) | figures.explanation_figures(results)
        parts += [_tags("h2", [title]) + _chart(figure) for title, figure in charts.items()]
    made = [
        f"Run {results.id} ({results.status}) on {spec.hardware}.",
        ", ".join(f"{k} {v}" for k, v in spec.versions.items()),
    ]
    parts += [_tags("h2", ["To repeat it"]), _tags("pre", [command_line(spec.recipe)]), _tags("p", made)]
    head = (
        f'<meta charset="utf-8">{_tags("title", [spec.title])}<style>{_STYLE}</style><script>{get_plotlyjs()}</script>'
    )
    return f'<!doctype html><html lang="en"><head>{head}</head><body>{"".join(parts)}</body></html>'


def _tags(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _chart(figure: Figure) -> str:
    figure.update_layout(template="plotly_white")
    return figure.to_html(full_html=False, include_plotlyjs=False, config={"displaylogo": False})
