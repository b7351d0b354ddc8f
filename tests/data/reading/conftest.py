import numpy as np
import pytest

from tccast.data.options import ReadOptions
from tccast.data.reading import read


@pytest.fixture(scope="session")
def load(tmp_path_factory):
    """Reads text, bytes, a path or a DataFrame, and checks that the filled-in options give the same again."""
    upload = tmp_path_factory.mktemp("reading") / "upload.dat"

    def load(source, **options):
        if isinstance(source, str | bytes):
            upload.write_bytes(source.encode() if isinstance(source, str) else source)
            source = upload
        reading = read(source, ReadOptions(**options))
        again = read(source, ReadOptions(**reading.options.model_dump())).dataset
        assert again.fingerprint == reading.dataset.fingerprint
        assert not np.isinf(again.values).any()
        return reading.dataset

    return load
