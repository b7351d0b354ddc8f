"""The lab's memory and time curves, for one attention block and for the whole network."""

import pandas as pd
import streamlit as st

from tccast.core.keywords import pick
from tccast.core.options import CurveOptions
from tccast.lab.curve_figures import MEASURES, curve_plot
from tccast.lab.curves import Curves
from tccast.lab.savings import saving_sentences, theorem_curves
from tccast.models.catalogue import find
from tccast.models.tcct.presets import PRESETS
from tccast.profiling.points import DEFAULT_BATCH, DEFAULT_MODELS, block_title
from tccast.ui import shell, text
from tccast.ui.forms import control
from tccast.ui.job_panel import job_controls
from tccast.ui.watching import CURVE_SECONDS


def show() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        measure = st.selectbox("Measure", MEASURES, 1, MEASURES.__getitem__, help="What the curves show.", width=220)
        logarithmic = st.toggle("Log scale", help="Equal ratios look equal.")
        with st.popover("What to measure", icon=":material/tune:"):
            defaults = {
                "models": DEFAULT_MODELS["network"],
                "effort": "quick",
                "batch": DEFAULT_BATCH,
                "precision": "auto",
            }
            choices = {"models": list(PRESETS)}
            given = {
                name: control(CurveOptions, name, value, f"curves.{name}", choices=choices.get(name, ()))
                for name, value in defaults.items()
            }
        blocks = Curves(pick(CurveOptions, given | {"subject": "attention", "models": ()}))
        networks = Curves(pick(CurveOptions, given))
        _status([networks, blocks], automatic=given == defaults)
    block_points, network_points = blocks.table(), networks.table()
    panels = (
        ("One attention block", block_points, block_title, theorem_curves(block_points, measure)),
        ("The whole network", network_points, lambda name: find(name).title, None),
    )
    for column, (title, points, name_of, theory) in zip(st.columns(2, gap="large"), panels, strict=True):
        with column:
            text.section(title)
            if not points.empty:
                figure = curve_plot(points, measure, {name: name_of(name) for name in points["model"]}, 330, theory)
                shell.chart(figure.update_yaxes(type="log", dtick=1) if logarithmic else figure, title)
    text.points(saving_sentences(block_points, network_points))
    if not (both := pd.concat([block_points, network_points])).empty:
        first = both.iloc[0]
        text.aside(
            f"Measured on {first['device']} in {first['precision']}, at width {first['width']} and batch "
            f"{first['batch']}. Ranges run over the lengths; a negative saving is a cost. Bars span the quartiles."
        )
        with st.expander("Every point, with the kernel that ran"):
            st.dataframe(both, hide_index=True)


def _status(jobs: list[Curves], automatic: bool) -> None:
    """The default curves start by themselves; others may take long, so they wait for a click."""
    for curves in jobs:
        if automatic and curves.standing().status is None:
            curves.start()
    for curves in jobs:
        if (standing := curves.standing()).status != "done":
            job_controls(curves, standing, "curves", "Measure", every=CURVE_SECONDS)
            return
