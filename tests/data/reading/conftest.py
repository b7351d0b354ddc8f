import numpy as np
import pytest

from tccast.data.options import ReadOptions
from tccast.data.reading import Ambiguous, ReadError, read


def check_choices(source, options, question):
    """Each choice that is offered reads the file, or leads on to another question."""
    for choice in question.choices:
        given = getattr(options, question.option)
        answer = {question.option: (*given, choice) if isinstance(given, tuple) else choice}
        try:
            read(source, ReadOptions(**options.model_dump() | answer))
        except Ambiguous as further:
            assert further.option != question.option or (question.option == "missing" and choice not in further.choices)
        except ReadError as error:
            pytest.fail(f"{answer} was offered, but: {error}")


@pytest.fixture(scope="session")
def load(tmp_path_factory):
    """Reads text, bytes, a path or a DataFrame, and checks that the filled-in options give the same again."""
    upload = tmp_path_factory.mktemp("reading") / "upload.dat"

    def load(source, **options):
        if isinstance(source, str | bytes):
            upload.write_bytes(source.encode() if isinstance(source, str) else source)
            source = upload
        try:
            reading = read(source, ReadOptions(**options))
        except Ambiguous as question:
            check_choices(source, ReadOptions(**options), question)
            raise
        again = read(source, ReadOptions(**reading.options.model_dump())).dataset
        assert again.fingerprint == reading.dataset.fingerprint
        assert not np.isinf(again.values).any()
        return reading.dataset

    return load
