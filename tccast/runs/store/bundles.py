"""A run with its data as one zip, for another tccast to open."""

import io
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import IO

from tccast.core.errors import InputError
from tccast.core.remedies import EXPORT_RUN
from tccast.runs.store import archive, workspace
from tccast.runs.store.datasets import dataset_path, load_dataset, read_dataset
from tccast.runs.store.folder import RunFolder
from tccast.runs.store.outputs import real_path

LARGEST_UNPACKED = 8 * 2**30
_NOT_WHOLE = f"This is not a whole tccast run, or it is damaged. {EXPORT_RUN.python}"


def pack(run: RunFolder) -> bytes:
    load_dataset(run.spec.dataset, run.spec.about)  # names damage here, and not to whoever opens the zip
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        bundle.write(run.spec_path, "spec.json")
        bundle.write(dataset_path(run.spec.dataset), "dataset.npz")
        for unit in run.units:
            if result := run.result(unit):
                bundle.write(result.path, f"results/{unit.slot}.bundled.npz")
            elif stop := run.stop(unit):
                bundle.writestr(f"results/{unit.slot}.stop.json", stop.model_dump_json())
    return file.getvalue()


def unpack(source: Path | str | IO[bytes]) -> RunFolder:
    """A new run in this workspace. Only expected names are read, and its results never enter the cache."""
    workspace.check_writable()
    with _opened(source) as bundle, tempfile.TemporaryDirectory(dir=workspace.folder("runs")) as scratch:
        bundle.extractall(scratch, ["spec.json", "dataset.npz"])
        staged = RunFolder(Path(scratch))
        try:
            spec, dataset = staged.spec, read_dataset(staged.path / "dataset.npz")
        except archive.Damaged as error:
            raise InputError(_NOT_WHOLE) from error
        if dataset.fingerprint != spec.dataset:
            raise InputError("The zip's data is not the data that its run was made on. Export the run again.")
        names = [f"results/{unit.slot}.{end}" for unit in staged.units for end in ("bundled.npz", "stop.json")]
        bundle.extractall(scratch, set(names) & set(bundle.namelist()))
        # Resuming must not connect to an address that the zip's author chose.
        options = spec.options.model_copy(update={"cluster": None})
        run = RunFolder.create(spec.model_copy(update={"suite": "", "made_from": "", "options": options}), dataset)
        for path in staged.path.glob("results/*"):
            shutil.move(path, run.path / "results")
        return run


def _opened(source: Path | str | IO[bytes]) -> zipfile.ZipFile:
    if isinstance(source, Path | str) and not (source := real_path(source)).is_file():
        raise InputError(f"There is no file {source}.")
    with archive.damage_as(_NOT_WHOLE):
        bundle = zipfile.ZipFile(source)
    if sum(member.file_size for member in bundle.infolist()) > LARGEST_UNPACKED:
        raise InputError(f"The zip unpacks to more than the limit of {LARGEST_UNPACKED // 2**30} GiB.")
    with archive.damage_as(_NOT_WHOLE):
        archive.verify(bundle)
    if not {"spec.json", "dataset.npz"} <= set(bundle.namelist()):
        raise InputError(_NOT_WHOLE)
    return bundle
