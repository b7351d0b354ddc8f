"""The lab's pictures of the network."""

from typing import Any

import streamlit as st

from tccast.lab import network_figures as network
from tccast.lab.studies import attention_suite
from tccast.models.catalogue import find
from tccast.models.tcct import Tcct
from tccast.models.tcct.presets import PRESETS
from tccast.report.wording import metric_value
from tccast.ui import draft, shell, text
from tccast.ui.forms import control
from tccast.ui.job_panel import suite_controls

FIELD_STEPS = 64


def _switches() -> tuple[str, dict[str, Any]]:
    preset = st.selectbox(
        "Start from",
        PRESETS,
        list(PRESETS).index("tcct_3"),
        lambda name: find(name).title,
        key="lab.preset",
        help="One of the paper's twelve networks.",
        persist_state="session",
    )
    switches = {name: control(Tcct, name, value, f"lab.{preset}.{name}") for name, value in PRESETS[preset].items()}
    same = next((find(name).title for name, row in PRESETS.items() if row == switches), None)
    text.aside(f"This is {same}." if same else "The paper has no name for this combination.")
    return preset, switches


def diagram() -> None:
    side, main = st.columns([25, 75], gap="large")
    with side:
        preset, switches = _switches()
        lookback = st.select_slider("Lookback", (48, 96, 192, 384, 768), 384, help="The paper reads 384 steps.")
    model = find(preset).configure("paper", switches)
    assert isinstance(model, Tcct)
    with main:
        text.aside("Each box shows what it emits, as steps × channels, at the paper's size. TCCT's parts are orange.")
        with st.container(horizontal_alignment="center"):
            st.graphviz_chart(
                network.diagram(model.architecture(lookback, horizon=48, inputs=7, outputs=7)), height=520
            )


def receptive_field() -> None:
    side, main = st.columns([25, 75], gap="large")
    with side:
        blocks = st.slider("Encoder blocks", 2, 4, 3, help="Between each two stand a convolution and a max-pool.")
        last = FIELD_STEPS // 2 ** (blocks - 1) - 1
        position = st.slider(
            "Position in the last block", 0, last, last * 3 // 4, help="The output that is traced back."
        )
        text.aside(
            "Coloured steps reach the chosen output through distilling alone, without attention. Dilation widens the "
            "field, and all of the widening lies in the past. The max-pool is centred, so a few later steps still "
            "get in; all lie inside the lookback, so nothing leaks."
        )
    with main:
        shell.chart(network.receptive_field_plot(FIELD_STEPS, blocks, position), "receptive_field")


def attention() -> None:
    side, main = st.columns([25, 75], gap="large")
    with side:
        preset, switches = _switches()
    with main:
        dataset = draft.dataset_of(draft.current().recipe)
        text.aside(f"Trains this network at quick effort on {dataset.about.title}, the data chosen on the Data page.")
        suite = attention_suite(dataset, preset, switches)
        results = suite_controls(suite, "attention", "Train it")
        if not results.cases or not (row := results.cases["attention"].row(preset)).done:
            return
        blocks = row.results[0].header.details["attention"]
        for column, block in zip(st.columns(len(blocks)), blocks, strict=True):
            with column:
                text.section(f"{block['title']}: {block['steps']} steps")
                shell.chart(network.attention_plot(block), block["title"])
        run = results.cases["attention"]
        mae, bar = (metric_value("mae", run.row(name).metric("mae")) for name in (preset, "seasonal_naive"))
        text.aside(
            "Self-attention on one validation window, averaged over the heads. Under ProbSparse, a flat row is a query "
            f"that takes the mean of the values. This network's MAE is {mae}; seasonal naive's is {bar}."
        )
