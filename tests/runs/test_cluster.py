"""Against a real scheduler and two workers on loopback, which share no workspace with the run."""

import os
import socket
import sys
from contextlib import suppress

import pandas as pd
import psutil
import pytest

import tccast
from tccast.cli.main import main
from tests.builders import alive, dataset_of, gated, seasonal_values, until

distributed = pytest.importorskip("distributed", reason="install the cluster extra")

DATA = dataset_of(seasonal_values(5, 150))
ASKED = {"horizon": 7, "origins": 3, "settings": {"lstm": {"steps": 10}, "auto": {"members": "linear,theta"}}}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Cluster:
    def __init__(self, folder):
        port, self.folder, self.processes = free_port(), folder, {}
        self.address = f"127.0.0.1:{port}"
        self.start("scheduler", "scheduler", "--port", str(port))
        self.worker("plain")
        self.worker("gpu", "--resources", "GPU=1")

    def start(self, name, *arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        environment = {**os.environ, "TCCAST_HOME": str(self.folder / name)}
        self.processes[name] = psutil.Popen([sys.executable, "-m", "dask", *arguments, *local], env=environment)

    def worker(self, name, *arguments):
        self.start(name, "worker", self.address, "--name", name, "--nthreads", "1", *arguments)

    def wait(self):
        with distributed.Client(self.address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)

    def kill(self, name):
        """The `dask worker` command and its worker process, but not the model's process below them."""
        command = self.processes.pop(name)
        for process in (command, *command.children()):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        command.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.wait()
        yield cluster
    finally:
        for name in list(cluster.processes):
            cluster.kill(name)


def assert_same_numbers(remote, local):
    assert set(remote.table()["status"]) == {"done"}, remote.remarks()
    pd.testing.assert_frame_equal(remote.backtests(), local.backtests(), rtol=1e-6)
    assert remote.table()["mase"].to_dict() == pytest.approx(local.table()["mase"].to_dict())


def test_a_cluster_gives_the_local_numbers_with_shards_and_networks_on_the_gpu_worker(cluster):
    models = "sarima,holt_winters,lightgbm,lstm,auto"
    remote = tccast.compare(DATA, models, cluster=cluster.address, **ASKED)
    assert_same_numbers(remote, tccast.compare(DATA, models, **ASKED))
    details = {row.entry.name: row.results[0].header.details for row in remote.results().rows}
    assert (details["sarima"]["shards"], details["lstm"]["worker"]) == (2, "gpu")
    assert not any(cluster.folder.iterdir())


def test_progress_arrives_and_cancel_ends_the_remote_process(cluster, tmp_path):
    run = tccast.compare(DATA, [gated(tmp_path)], cluster=cluster.address, detach=True)
    until(lambda: run.results().row("Gated").status == "running" and (tmp_path / "pid").exists())
    process = psutil.Process(int((tmp_path / "pid").read_text()))
    run.cancel()
    assert run.status == "cancelled"
    until(lambda: not alive(process))


def test_killing_a_worker_midway_changes_no_number(cluster, tmp_path):
    models = ["sarima", gated(tmp_path)]
    run = tccast.compare(DATA, models, cluster=cluster.address, detach=True)
    until((tmp_path / "pid").exists)
    process = psutil.Process(int((tmp_path / "pid").read_text()))
    (victim,) = (name for name, command in cluster.processes.items() if command in process.parents())
    cluster.kill(victim)
    until(lambda: not alive(process))
    (tmp_path / "open").touch()
    assert_same_numbers(run.wait(), tccast.compare(DATA, models))


def test_losing_the_scheduler_fails_the_remote_rows_and_keeps_the_rest(cluster, tmp_path):
    run = tccast.compare(DATA, [gated(tmp_path)], cluster=cluster.address, detach=True)
    until((tmp_path / "pid").exists)
    cluster.kill("scheduler")
    assert run.wait().table()["status"].to_dict() == {"seasonal_naive": "done", "Gated": "failed"}
    assert "scheduler" in run.table()["reason"]["Gated"]


@pytest.mark.parametrize("address", [f"127.0.0.1:{free_port()}", "127.0.0.1"], ids=["closed", "no port"])
def test_an_unreachable_scheduler_is_refused_before_anything_is_queued(address, capsys):
    assert main(["compare", "pharmacy", "--cluster", address]) == 2
    assert f"No Dask scheduler answers at {address}" in capsys.readouterr().err
    assert tccast.Run.all() == []
