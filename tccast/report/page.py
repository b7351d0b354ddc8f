"""One HTML page about a run. It holds all that it needs, so it opens offline."""

from collections.abc import Iterable, Sequence
from html import escape

from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs

from tccast.core.remedies import worded
from tccast.report import figures
from tccast.report.diagnostics import model_pictures
from tccast.report.looking import Look
from tccast.report.picture import Picture
from tccast.report.repeating import command_line
from tccast.report.sentences import judge
from tccast.report.wording import describe_run, noise_floor, score_grid
from tccast.results.diagnostics import WITH_COEFFICIENTS
from tccast.results.results import Results

SERIES_SHOWN = 6
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1b2430; max-width: 70rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .5rem; border-bottom: 1px solid #ddd; text-align: right; }
th:first-child, td:first-child, .scores th:last-child, .scores td:last-child { text-align: left; }
.scores, .figures { overflow-x: auto; }
.figures { max-width: 44rem; }
td:not(:last-child) { white-space: nowrap; }
.verdict { border-left: 4px solid #2380cf; background: #eaf2fa; padding: .6rem .9rem; }
pre { white-space: pre-wrap; background: #f1f3f5; padding: .6rem; }
"""


def page(results: Results, *extra_notes: str) -> str:
    spec = results.spec
    verdict = judge(results)
    floor = noise_floor(results.noise_floor())
    parts = [
        _tags("h1", [spec.title]),
        _tags("p", [describe_run(results), *filter(None, [spec.about.credit])]),
        f'<p class="verdict">{escape(verdict.text)}</p>',
        _notes(verdict.cautions),
        _table(score_grid(results)),
        _notes([*floor, *filter(None, extra_notes), *results.remarks(), *spec.about.notes]),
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
        parts += [_tags("h2", ["What the models left unexplained"]), *map(_picture, _diagnostics(results))]
    look = Look(results.dataset, results.task.targets[0], results.task)
    parts += [_tags("h2", [f"A look at {look.series}"]), *map(_picture, look.everything().values())]
    made = [
        f"Run {results.id} ({results.status}) on {spec.hardware}.",
        ", ".join(f"{k} {v}" for k, v in spec.versions.items()),
    ]
    parts += [_tags("h2", ["To repeat it"]), _tags("pre", [command_line(spec.recipe)]), _tags("p", made)]
    head = (
        f'<meta charset="utf-8">{_tags("title", [spec.title])}<style>{_STYLE}</style><script>{get_plotlyjs()}</script>'
    )
    return f'<!doctype html><html lang="en"><head>{head}</head><body>{"".join(parts)}</body></html>'


def _diagnostics(results: Results) -> list[Picture]:
    """Of the recommended model and of those with coefficients, on the first scored series."""
    rows = [results.chosen(None), *(row for row in results.ranked if row.entry.model in WITH_COEFFICIENTS)]
    names = dict.fromkeys(row.entry.name for row in rows)
    return [picture for name in names for picture in model_pictures(results, name, None).values()]


def _picture(picture: Picture) -> str:
    parts = [_tags("h3", [picture.title]), _tags("p", filter(None, [picture.hint]))]
    if picture.figure is not None:
        parts.append(_chart(picture.figure))
    if picture.tabular:
        parts.append(_table(picture.cells(), "figures"))
    return "".join(parts) + _notes(picture.notes)


def _notes(notes: Iterable[str]) -> str:
    return f"<ul>{_tags('li', (worded(note, 'shell') for note in notes))}</ul>"


def _table(cells: Sequence[Sequence[str]], kind: str = "scores") -> str:
    header, *rows = cells
    body = "".join(f"<tr>{_tags('td', row)}</tr>" for row in rows)
    return f'<div class="{kind}"><table><tr>{_tags("th", header)}</tr>{body}</table></div>'


def _tags(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _chart(figure: Figure) -> str:
    figure.update_layout(template="plotly_white")
    return figure.to_html(full_html=False, include_plotlyjs=False, config={"displaylogo": False})
