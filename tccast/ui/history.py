"""The page on which earlier runs are found again."""

import streamlit as st

from tccast.api.run import Run
from tccast.api.wording import MISSING
from tccast.ui import shell, text

PAGE_SIZE = 12


def show() -> None:
    runs = Run.all()
    text.heading("History", f"{len(runs)} runs. Each has a link of its own, which you can bookmark.")
    if not runs:
        text.notice("No runs yet. Choose models and press Start, or try an example on the home page.")
        return
    rows = st.container()
    page = st.pagination(-(-len(runs) // PAGE_SIZE)) if len(runs) > PAGE_SIZE else 1
    with rows:
        for run in runs[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]:
            _line(run)


def _line(run: Run) -> None:
    record = run.listing()
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            text.section(record["title"])
            if record["status"] != "damaged":
                text.aside(
                    f"{run.spec.created:%Y-%m-%d %H:%M} · {record['status']} · {record['data']} · horizon "
                    f"{record['horizon']} · {len(record['models'])} models · best: {record['best'] or MISSING}"
                )
        if record["status"] != "damaged":
            st.page_link(
                shell.PAGES["Results"], label="Open", icon=":material/open_in_full:", query_params={"run": run.id}
            )
        with st.popover("Delete", icon=":material/delete:", type="tertiary", key=f"ask.{run.id}"):
            st.button("Delete this run for good", key=f"delete.{run.id}", on_click=run.delete)
