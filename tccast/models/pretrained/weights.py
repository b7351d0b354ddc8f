"""Finding pretrained weights: in a folder, in the Hugging Face cache, or on the hub."""

import io
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tccast.core.errors import Unsuitable

CONFIG, WEIGHTS = "config.json", "model.safetensors"  # data only: no code and no pickle is ever fetched or run
PATIENCE_SECONDS = 5.0
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def complaint(source: str) -> str | None:
    """What is wrong with `source`, as far as can be told without the network."""
    folder = Path(source).expanduser()
    if folder.is_dir():
        if (folder / "adapter_config.json").exists():  # the library would follow it to other files
            return (
                f"The folder '{source}' holds a LoRA adapter. Merge it into its model, and save that in a new folder."
            )
        missing = [name for name in (CONFIG, WEIGHTS) if not (folder / name).is_file()]
        return f"The folder '{source}' has no {missing[0]}. It needs {CONFIG} and {WEIGHTS}." if missing else None
    if not HUB_NAME.fullmatch(source):
        return f"The weights '{source}' are neither a folder nor a model name such as amazon/chronos-2."
    return None


def weights_fingerprint(source: str) -> str:
    """Changes whenever a folder's files do. Hashing them would take seconds each time that a page is drawn."""
    paths = (Path(source).expanduser().absolute() / name for name in (CONFIG, WEIGHTS))
    stats = {path: path.stat() for path in paths if path.is_file()}
    # A copy can keep the time of modification, but not that of the last change.
    return "; ".join(f"{path} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}" for path, stat in stats.items())


def on_disk(source: str) -> Path | None:
    """The folder with the two files, if no download is needed."""
    if (folder := Path(source).expanduser()).is_dir():
        return folder
    import huggingface_hub as hub

    with suppress(ValueError):  # a name that the hub would refuse
        # Not `hf_hub_download(local_files_only=True)`, which may still make a request of its own.
        cached = [hub.try_to_load_from_cache(source, name) for name in (CONFIG, WEIGHTS)]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
    return None


def locate(source: str, report: Callable[[float], None]) -> Path:
    """The folder with the two files. Only a download, which reports its share done, touches the network."""
    if folder := on_disk(source):
        return folder
    import huggingface_hub as hub

    try:
        # A download retries for minutes, on a timeout that the environment can override. This asks once.
        hub.get_hf_file_metadata(hub.hf_hub_url(source, CONFIG), timeout=PATIENCE_SECONDS)
        hub.hf_hub_download(source, CONFIG, tqdm_class=_bar(lambda share: None))
        return Path(hub.hf_hub_download(source, WEIGHTS, tqdm_class=_bar(report))).parent
    except Exception as error:  # the hub's client lets through the errors of whichever HTTP library it is built on
        raise Unsuitable(
            f"'{source}' could not be fetched: {_cause(error)}. Check the name and the connection, or put its "
            f"{CONFIG} and {WEIGHTS} in a folder and give that as the model's weights."
        ) from error


def _cause(error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return "the model hub has no such model, or none that you may read"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"the model hub answered {status}" if status else "the model hub cannot be reached"


def _bar(report: Callable[[float], None]) -> Any:
    from tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def display(self, *arguments: Any, **options: Any) -> None:
            if self.total:
                report(min(self.n / self.total, 1.0))

    return Bar
