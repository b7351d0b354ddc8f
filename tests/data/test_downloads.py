import hashlib
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import tccast
from tccast.data.downloads import Download

CONTENT = b"date,y\n" * 60_000


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server's folder and address."""
    monkeypatch.delenv("TCCAST_DATA_MIRROR", raising=False)
    folder = tmp_path / "served"
    (folder / "mirror").mkdir(parents=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


def download(address):
    return Download(f"{address}/sales.csv", hashlib.sha256(CONTENT).hexdigest(), len(CONTENT))


def test_a_file_is_fetched_once_with_progress(server, tmp_path):
    folder, address = server
    (folder / "sales.csv").write_bytes(CONTENT)
    fractions = []
    assert download(address).fetch(tmp_path / "got", fractions.append).read_bytes() == CONTENT
    assert 0 < fractions[0] < fractions[-1] == 1
    (folder / "sales.csv").unlink()
    assert download(address).fetch(tmp_path / "got").read_bytes() == CONTENT


@pytest.mark.parametrize("by_url", [False, True])
def test_the_mirror_is_enough_without_the_publisher(server, tmp_path, monkeypatch, by_url):
    folder, address = server
    (folder / "mirror" / "sales.csv").write_bytes(CONTENT)
    monkeypatch.setenv("TCCAST_DATA_MIRROR", f"{address}/mirror/" if by_url else str(folder / "mirror"))
    assert download(address).fetch(tmp_path / "got").read_bytes() == CONTENT


def test_a_corrupt_mirror_and_a_corrupt_local_copy_give_way_to_the_publisher(server, tmp_path, monkeypatch):
    folder, address = server
    (folder / "sales.csv").write_bytes(CONTENT)
    (folder / "mirror" / "sales.csv").write_bytes(CONTENT[:-1])
    (tmp_path / "sales.csv").write_bytes(CONTENT[:9])
    monkeypatch.setenv("TCCAST_DATA_MIRROR", str(folder / "mirror"))
    assert download(address).fetch(tmp_path).read_bytes() == CONTENT


@pytest.mark.parametrize(("served", "cause"), [(None, "could not be reached"), (b"<html>", "match the checksum")])
def test_a_failed_download_says_what_to_fetch_and_where_to_put_it(server, tmp_path, served, cause):
    folder, address = server
    if served:
        (folder / "sales.csv").write_bytes(served)
    with pytest.raises(tccast.InputError, match=cause) as raised:
        download(address).fetch(tmp_path / "got")
    assert f"Fetch {address}/sales.csv" in str(raised.value)
    assert str(tmp_path / "got") in str(raised.value)
    assert not list((tmp_path / "got").iterdir())


def test_a_renamed_copy_of_ett_is_recognised_by_its_hash(real_data, tmp_path, workspace):
    about = tccast.load(shutil.copyfile(real_data / "ETTh2.csv", tmp_path / "mine.csv")).about
    assert (about.key, about.paper_split) == ("etth2", (8640, 11520, 14400))
    assert "CC BY-ND" in about.credit
    assert (workspace / "downloads" / "ETTh2.csv").exists()
