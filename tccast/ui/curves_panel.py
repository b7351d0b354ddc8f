"""The memory and time curves that stand beside a run's results."""

from tccast.api.curves import Curves
from tccast.core.options import CurveOptions
from tccast.models.catalogue import find
from tccast.plots.curves import curve_plot
from tccast.ui import shell, text
from tccast.ui.watching import starter


def default_curves() -> Curves:
    """They queue behind the run, and are measured once for each machine."""
    curves = Curves(CurveOptions())
    return curves if curves.tried else curves.start()


def show(curves: Curves) -> None:
    text.section("TCCT memory and time")
    points = curves.table()
    if not points.empty:
        titles = {name: find(name).title for name in points["model"]}
        memory, time = curve_plot(points, "peak_mb", titles, 205), curve_plot(points, "step_ms", titles, 190)
        shell.chart(memory.update_layout(xaxis_title=None, legend_itemwidth=30, legend_font_size=12), "memory_curve")
        shell.chart(time.update_layout(showlegend=False), "time_curve")
    if curves.complete:
        first = points.iloc[0]
        text.aside(f"Measured here: {first['device']}, width {first['width']}, batch {first['batch']}.")
    elif curves.active:
        waiting = curves.job.status == "queued"
        text.aside("These are measured once on this machine, when the models are done." if waiting else "Measuring…")
    else:
        text.aside(curves.failure)
        starter("Measure", curves.start)
