"""A quick look at a Dask scheduler, before anything is queued for it."""

import socket
from importlib.util import find_spec
from urllib.parse import urlsplit

from tccast.core.errors import InputError

PATIENCE_SECONDS = 3


def check_scheduler(address: str) -> None:
    if find_spec("distributed") is None:
        raise InputError("A cluster needs Dask. Install tccast with its extra: pip install '.[cluster]'.", "cluster")
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        if not parts.hostname or not parts.port:
            raise ValueError("that is not of the form HOST:PORT")
        socket.create_connection((parts.hostname, parts.port), PATIENCE_SECONDS).close()
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start `dask scheduler`, or leave out `cluster`."
        ) from None
