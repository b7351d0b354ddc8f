"""The tab with a row for every series."""

from functools import partial
from typing import Any

import streamlit as st

from tccast.evaluation.metrics import METRICS
from tccast.report.exports import table_bytes
from tccast.results.results import Results
from tccast.results.scorecard import scorecard
from tccast.ui import text


def show(results: Results) -> None:
    titles = {row.entry.name: row.entry.title for row in results.ranked}
    with st.container(horizontal=True, vertical_alignment="center"):
        first = list(titles).index(results.chosen(None).entry.name)
        model = st.selectbox("Scorecard of", titles, first, titles.__getitem__, label_visibility="collapsed", width=280)
        card = scorecard(results, model)
        flagged = card["flags"].str.split(", ").explode().value_counts().drop("", errors="ignore")
        counts = "".join(f" {count:,} {flag}." for flag, count in flagged.items())
        text.aside(f"{len(card):,} series.{counts} Click a heading to sort, or tick a series to see its charts.")
        content = partial(table_bytes, card, ".csv")
        st.download_button("Scorecard as CSV", content, "scorecard.csv", on_click="ignore", icon=":material/download:")
    number, key = st.column_config.NumberColumn, f"{results.id}.card.{model}"
    columns: dict[str, Any] = {
        "series": "Series",
        "error": number(METRICS[results.metric][0], help=METRICS[results.metric][1], format="%.3f"),
        "wape": number("Typically off by", help=METRICS["wape"][1], format="%.1f%%"),
        "bias": number("Bias", help=METRICS["bias"][1], format="%+.1f%%"),
        "coverage_80": number("In band", help=METRICS["coverage_80"][1], format="%.0f%%"),
        "best": "Best model",
        "flags": "Flags",
    }
    shown = card.assign(best=card["best"].map(titles), bias=100 * card["bias"], coverage_80=100 * card["coverage_80"])

    def choose() -> None:
        for name in card["series"].iloc[st.session_state[key].selection.rows]:
            if name in results.task.targets:
                st.session_state["series"] = name
                st.session_state["redraw"] = True

    st.dataframe(
        shown[list(columns)],
        column_config=columns,
        hide_index=True,
        key=key,
        on_select=choose,
        selection_mode="single-row",
    )
    if st.session_state.pop("redraw", False):  # the forecast panel lies outside this fragment
        st.rerun()
