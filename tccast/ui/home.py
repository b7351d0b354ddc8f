"""The first page. It is drawn before pandas and the engine are imported, which takes half a second."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import streamlit as st

from tccast.runs.store.provenance import hardware
from tccast.ui import shell, text
from tccast.ui.watching import starter, watch

_CARDS = {
    "module": ("The module's table", "Ten models, from naive to Chronos, on one store of a simulated pharmacy chain."),
    "tcct": ("TCCT on ETT", "Informer against TCCT III on real transformer readings, scored as the paper scores them."),
}
_TOUR = {
    "Data": "Look at ETT, the pharmacy data or your upload, and correct how it was read.",
    "Models": "Choose models and how far ahead to forecast, and see whether deep learning should pay.",
    "TCCT lab": "Take the paper's network apart, measure it, and test its claims.",
    "Lessons": "Short, live demonstrations of the course module's points.",
}


def show() -> None:
    st.html(
        '<div class="hero"><h1>Which model should I use on this series?</h1><p>tccast backtests forecasting models on '
        "your data, from naive to Chronos and the TCCT Transformers. No model sees the future, all are scored on the "
        "same points, and the results arrive while you watch.</p></div>"
    )
    own, usual, *cards = st.columns(2 + len(_CARDS), border=True)
    with own:
        text.section("Your own file")
        text.aside("CSV, Excel or Parquet, as it was exported: one series or thousands.")
        if st.file_uploader("Your file", key="first_upload", label_visibility="collapsed"):
            from tccast.ui.draft import receive

            receive("first_upload")
            shell.go("Data")
    with usual:
        text.section("The likely winners")
        text.aside("An ensemble and its rivals in about half a minute, on the data that the Data page shows.")
        starter("Find the best model", _compare)
    for card, (name, (title, summary)) in zip(cards, _CARDS.items(), strict=True):
        with card:
            text.section(title)
            text.aside(summary)
            starter("Run this example", partial(_run, name), key=f"example.{name}")
    device = st.container(horizontal=True, vertical_alignment="center")
    for card, (page, about) in zip(st.columns(len(_TOUR), gap="large"), _TOUR.items(), strict=True):
        with card, st.container(gap=None):
            shell.link(page, f"**{page}**", ":material/arrow_forward:")
            text.aside(about)
    with device:
        _device()


def _compare() -> None:
    from tccast.ui import draft, starting

    recipe = draft.current().recipe
    starting.find_the_best(recipe, draft.dataset_of(recipe))


def _run(name: str) -> None:
    from tccast.teaching.examples import EXAMPLES
    from tccast.ui import starting
    from tccast.workflows.comparing import propose
    from tccast.workflows.loading import data_for

    bar = st.empty()
    starting.start(propose(EXAMPLES[name], data_for(EXAMPLES[name], lambda share: bar.progress(share, "Downloading"))))


@st.cache_resource(show_spinner=False)
def _device_answer() -> Future[str]:
    from tccast.runs.machine import device_in_use

    return ThreadPoolExecutor(1).submit(device_in_use)


def _device() -> None:
    answer = _device_answer()
    if not answer.done():
        watch(answer.done, False)
    device = f"Networks train on: {answer.result()}" if answer.done() else "Looking for a GPU"
    text.aside(f"{device} · {hardware()}")
