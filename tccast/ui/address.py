"""What the URL names on every page: the visitor's draft and their run."""

from contextlib import suppress

import streamlit as st

from tccast.core.errors import InputError
from tccast.runs.store import drafts

_COOKIE = "tccast_draft"
# Streamlit adds a step to the browser's history whenever the server changes the query, so Back would have to undo each.
# Here only another page or another run's results is a step. The cookie lets a bare address find the last draft.
_SCRIPT = """<script>
document.cookie = "COOKIE=DRAFT; path=/; max-age=31536000; samesite=strict";
if (!Object.hasOwn(history, "pushState")) history.pushState = (state, title, url) => {
    const [from, to] = [location.href, url].map(one => new URL(one, location.href));
    const [before, after] = [from, to].map(one => one.searchParams.get("run"));
    const step = from.pathname !== to.pathname || (to.pathname.endsWith("Results") && before && before !== after);
    History.prototype[step ? "pushState" : "replaceState"].call(history, state, title, url);
};
</script>"""


def settle() -> None:
    """A bare address gets a copy of this browser's last draft, so that a new tab cannot change an older one's."""
    if not drafts.is_id(draft_id := st.query_params.get("draft", "")):
        draft_id = st.session_state.get("address.draft") or _copy_of(str(st.context.cookies.get(_COOKIE)))
    st.session_state["address.draft"] = draft_id
    with st.container(key="script"):
        st.html(_SCRIPT.replace("COOKIE", _COOKIE).replace("DRAFT", draft_id), unsafe_allow_javascript=True)


def write() -> None:
    """Once the page is drawn, by when the script above is in place."""
    if st.query_params.get("draft") != draft_id():
        st.query_params["draft"] = draft_id()


def draft_id() -> str:
    return st.session_state["address.draft"]


def query(**changes: str) -> dict[str, str]:
    """For a link to another page."""
    kept = {"draft": draft_id(), "run": st.query_params.get("run", ""), **changes}
    return {name: value for name, value in kept.items() if value}


def _copy_of(earlier: str) -> str:
    fresh = drafts.new_id()
    if drafts.is_id(earlier) and (draft := drafts.load(earlier)) != drafts.Draft():
        with suppress(InputError):  # a read-only workspace can still be looked at
            drafts.save(fresh, draft)
    return fresh
