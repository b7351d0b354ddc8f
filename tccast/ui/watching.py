"""Background work on a page. One small fragment polls; the rest is redrawn only when something lands."""

from collections.abc import Callable

import streamlit as st

from tccast.ui import shell

POLL_SECONDS = 0.5
CURVE_SECONDS = 3.0  # redrawing takes the cores that are being timed


def watch(draw: Callable[[], object], seen: object, every: float = POLL_SECONDS) -> None:
    """Call `draw` again and again. Once it returns something other than `seen`, rerun the page."""

    @st.fragment(run_every=every)
    def poll() -> None:
        if draw() != seen:
            st.rerun()

    poll()


def starter(label: str, *starts: Callable[[], object], key: str | None = None) -> None:
    """The button that sets background work going."""
    if st.button(label, key=key, type="primary", icon=":material/play_arrow:"):
        with shell.explained():
            for start in starts:
                start()
            st.rerun()
