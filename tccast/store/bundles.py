"""A run with its data as one zip, for another tccast to open."""

import io
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import IO

from tccast.core.errors import InputError
from tccast.store import workspace
from tccast.store.datasets import dataset_path, read_dataset, save_dataset
from tccast.store.runs import RunFolder

LARGEST_UNPACKED = 8 * 2**30


def pack(run: RunFolder) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        bundle.write(run.path / "spec.json", "spec.json")
        bundle.write(dataset_path(run.spec.dataset), "dataset.npz")
        for unit in run.units:
            if result := run.result(unit):
                bundle.write(result.path, f"results/{unit.slot}.bundled.npz")
            elif stop := run.stop(unit):
                bundle.writestr(f"results/{unit.slot}.stop.json", stop.model_dump_json())
    return file.getvalue()


def unpack(source: Path | IO[bytes]) -> RunFolder:
    """A new run in this workspace. Only expected names are read, and its results never enter the cache."""
    try:
        with zipfile.ZipFile(source) as bundle, tempfile.TemporaryDirectory(dir=workspace.folder("runs")) as scratch:
            if sum(member.file_size for member in bundle.infolist()) > LARGEST_UNPACKED:
                raise InputError(f"The zip unpacks to more than the limit of {LARGEST_UNPACKED // 2**30} GiB.")
            bundle.extract("spec.json", scratch)
            staged = RunFolder(Path(scratch))
            dataset = read_dataset(Path(bundle.extract("dataset.npz", scratch)))
            if dataset.fingerprint != staged.spec.dataset:
                raise InputError("The zip's data is not the data that its run was made on. Export the run again.")
            names = [f"results/{unit.slot}.{end}" for unit in staged.units for end in ("bundled.npz", "stop.json")]
            bundle.extractall(scratch, set(names) & set(bundle.namelist()))
            save_dataset(dataset)
            # Resuming must not connect to an address that the zip's author chose.
            options = staged.spec.options.model_copy(update={"cluster": None})
            run = RunFolder.create(staged.spec.model_copy(update={"suite": "", "options": options}))
            for path in Path(scratch).glob("results/*"):
                shutil.move(path, run.path / "results")
            return run
    except (zipfile.BadZipFile, KeyError, FileNotFoundError) as error:
        raise InputError("This is not a whole tccast run. Make one with `tccast export RUN --out run.zip`.") from error
