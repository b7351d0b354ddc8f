"""What every page starts with. A cold link to a page skips app.py, so each page calls `open_page` itself."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st

from tccast.core.errors import InputError
from tccast.ui import address, text

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

SAID_SECONDS = 10
PAGES = {
    "Home": "app.py",
    "Data": "pages/Data.py",
    "Models": "pages/Models.py",
    "Results": "pages/Results.py",
    "History": "pages/History.py",
    "TCCT lab": "pages/TCCT_lab.py",
    "Lessons": "pages/Lessons.py",
}


@contextmanager
def open_page(title: str) -> Iterator[None]:
    """Draws the navigation, and shows bad input as a message instead of a traceback."""
    st.set_page_config(page_title=f"{title} · tccast", page_icon="📈", layout="wide")
    st.html(Path(__file__).with_name("style.css"))
    address.settle()
    with st.container(key="navigation", horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.html('<div class="brand">tc<span>cast</span></div>', width="content")
        for name in PAGES:
            with st.container(key="here" if name == title else None, width="content"):
                link(name, name)
    said = st.container(key="said")
    with explained():
        yield
    address.write()
    with said:
        _show_what_was_said(title)


def _show_what_was_said(page: str) -> None:
    """Background work redraws a page at any moment, so a remark stays for a while."""
    said: dict[str, tuple[str, float] | None] = st.session_state.setdefault("said.words", {})
    for words, shown in list(said.items()):
        where, since = said[words] = shown or (page, time.monotonic())
        if where == page and time.monotonic() < since + SAID_SECONDS:
            text.notice(words, "warning")
        else:
            del said[words]


def say(words: str) -> None:
    """At the top of the page. Callbacks can use it too."""
    st.session_state.setdefault("said.words", {})[words] = None


def link(page: str, label: str, icon: str | None = None, **query: str) -> None:
    st.page_link(PAGES[page], label=label, icon=icon, query_params=address.query(**query))


def action(callback: Callable[[], object]) -> Callable[[], None]:
    """For a widget. Its callback runs before the page does, and another tab may have deleted what it works on."""

    def attempt() -> None:
        try:
            callback()
        except (InputError, OSError) as error:
            say(text.of(error))

    return attempt


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        text.notice(text.of(error), "error")


def go(page: str, **query: str) -> None:
    st.switch_page(PAGES[page], query_params=address.query(**query))


def tabs(sections: Mapping[str, Callable[..., None]], key: str, *arguments: Any) -> None:
    """Only the open tab is computed. Which one that is stays in the URL."""
    drawn = st.tabs(list(sections), key=key, on_change="rerun", bind="query-params")
    for tab, section in zip(drawn, sections.values(), strict=True):
        if tab.open:
            with tab, explained():
                section(*arguments)


def bookmarked(label: str, titles: Mapping[str, str], key: str, explanation: str) -> str:
    """A choice that stays in the URL."""
    return st.selectbox(label, titles, format_func=titles.__getitem__, key=key, help=explanation, bind="query-params")


def chart(figure: "Figure", key: str) -> None:
    tools = {"displaylogo": False, "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d", "toImage"]]}
    st.plotly_chart(figure, key=key, config=tools)


def charts(figures: Mapping[str, "Figure"], key: str) -> None:
    """Figures under their titles, side by side."""
    columns = st.columns(max(1, min(3, len(figures))), gap="large")
    for position, (title, figure) in enumerate(figures.items()):
        with columns[position % len(columns)]:
            text.section(title)
            chart(figure, f"{key}.{position}")


def is_private() -> bool:
    """Whether only this machine can reach the app."""
    return st.get_option("server.address") in ("127.0.0.1", "localhost", "::1")


def ink() -> str:
    """The colour of actual values. style.css gives this grey the text's colour, so it follows a switch of theme."""
    return "#70747B"
