"""The memory and time curves that stand beside a run's results."""

from tccast.core.options import CurveOptions
from tccast.lab.curve_figures import curve_plot
from tccast.lab.curves import Curves
from tccast.models.catalogue import find
from tccast.ui import shell, text
from tccast.ui.watching import CURVE_SECONDS, starter, watch


def show() -> None:
    """They queue behind the run, and are measured once for each machine."""
    curves = Curves(CurveOptions())
    text.section("TCCT memory and time")
    if curves.standing().status is None:
        with shell.explained():
            curves.start()
    if curves.standing().active:
        # Only this panel follows the points: a rerun of the page would void a download that was just clicked.
        watch(lambda: _draw(curves), True, CURVE_SECONDS)
    else:
        _draw(curves)


def _draw(curves: Curves) -> bool:
    """Returns whether more is to come."""
    standing, points = curves.standing(), curves.table()
    if not points.empty:
        titles = {name: find(name).title for name in points["model"]}
        memory, time = curve_plot(points, "peak_mb", titles, 205), curve_plot(points, "step_ms", titles, 190)
        shell.chart(memory.update_layout(xaxis_title=None, legend_itemwidth=30, legend_font_size=12), "memory_curve")
        shell.chart(time.update_layout(showlegend=False), "time_curve")
    if standing.status == "done":
        first = points.iloc[0]
        text.aside(f"Measured here: {first['device']}, width {first['width']}, batch {first['batch']}.")
    elif standing.active:
        waiting = standing.status == "queued"
        text.aside("These are measured once on this machine, when the models are done." if waiting else "Measuring…")
    else:
        text.aside(" ".join(standing.problems) or "These have not all been measured on this machine.")
        starter("Measure", curves.start)
    return standing.active
