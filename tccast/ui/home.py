"""The first page."""

import streamlit as st

from tccast.core.options import RunOptions
from tccast.ui import choice, shell, text


def show() -> None:
    st.html(
        '<div class="hero"><h1>Which model should I use on this series?</h1><p>tccast backtests forecasting models on '
        "your data, from naive to Chronos and the TCCT Transformers. No model sees the future, all are scored on the "
        "same points, and the results arrive while you watch.</p></div>"
    )
    from tccast.api.examples import EXAMPLES

    own, *cards = st.columns(1 + len(EXAMPLES), border=True)
    with own:
        text.section("Your own file")
        text.aside("CSV, Excel or Parquet, as it was exported: one series or thousands.")
        if choice.uploader("home_upload"):
            shell.go("Data")
    for card, (name, example) in zip(cards, EXAMPLES.items(), strict=True):
        with card:
            text.section(example.title)
            text.aside(example.summary)
            if st.button("Run this example", key=f"example.{name}", type="primary", icon=":material/play_arrow:"):
                with shell.explained():
                    bar = st.empty()
                    comparison = example.comparison(
                        RunOptions(), lambda share, bar=bar: bar.progress(share, "Downloading")
                    )
                    shell.go("Results", run=comparison.start().id)
    with st.container(horizontal=True):
        st.page_link(shell.PAGES["Data"], label="Look at the built-in data", icon=":material/database:")
        st.page_link(shell.PAGES["Models"], label="Choose models yourself", icon=":material/tune:")
        st.page_link(shell.PAGES["History"], label="Reopen a run", icon=":material/history:")
