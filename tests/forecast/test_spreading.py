"""A panel on a real Dask cluster of processes gives what it gives here."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from distributed import WorkerPlugin

import regretless as rl
from tests.forecast.comparing import assert_same_as_whole
from tests.samples import nixtla_table, panel, with_horizons, with_levels

PANEL = panel((30, 3, 26, 12, 1, 18, 22, 9))
SLEEPY = panel((30, 3, 26, 12), asleep=0.2)
CASES = {
    "grouped": (PANEL, {"series": "shop"}),
    "shuffled": (SLEEPY.sample(fraction=1, shuffle=True, seed=1), {"series": "shop", "delay": 2}),
    "two keys, no time": (
        PANEL.with_columns(pl.col("day").dt.weekday().alias("till ") % 2).drop("day"),
        {"series": ["shop", "till"], "block": 2},
    ),
    "quantiles": (with_levels(SLEEPY), {"series": "shop", "quantile": "q"}),
    "horizons": (with_horizons(PANEL), {"series": "shop", "issued": "made", "horizon": "lead"}),
    "Nixtla": (nixtla_table(), {}),
    "a delay in the steps of other series": (
        nixtla_table().filter((pl.col("unique_id") != "s0") | (pl.col("cutoff").dt.day() % 4 == 0)),
        {"delay": 2},
    ),
}


@pytest.fixture
def source(tmp_path):
    PANEL.write_parquet(tmp_path / "in.parquet")
    return tmp_path / "in.parquet"


@pytest.mark.parametrize("case", CASES)
def test_a_cluster_gives_the_local_results_in_the_same_order(case, cluster, source, tmp_path):
    table, options = CASES[case]
    table.write_parquet(source)
    assert_same_as_whole(source, tmp_path, {"scheduler": cluster}, **options)
    assert len(list((tmp_path / "pieces-out.parquet").iterdir())) > 2


def test_the_command_takes_an_address_and_a_partitioned_folder(cluster, command, tmp_path):
    PANEL.write_parquet(tmp_path / "shops", partition_by="shop")
    flags = [tmp_path / "shops", "--target=y", "--series=shop", "--rule=mlpol", "--json", "--out"]
    local = command("combine", *flags, tmp_path / "out.parquet").json
    expected = pl.read_parquet(tmp_path / "out.parquet")
    for _ in range(2):  # The result takes the place of a file, and then of itself.
        spread = command(
            "combine", *flags, tmp_path / "out.parquet", "--scheduler", cluster.scheduler.address
        ).json
        assert pl.read_parquet(tmp_path / "out.parquet").equals(expected)
    assert spread["bound"] == pytest.approx(local["bound"])
    assert sorted(file.name for file in tmp_path.iterdir()) == ["out.parquet", "shops"]


class DiesOnce(WorkerPlugin):
    """The first worker to start a task of that name is killed, with all that it holds."""

    def __init__(self, task, marker):
        self.task, self.marker = task, marker

    def transition(self, key, start, finish, **_):
        if finish == "executing" and str(key).startswith(self.task):
            try:
                Path(self.marker).touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("task", ["_run_shard", "_write_chunk"])
def test_a_worker_that_is_killed_changes_nothing(task, cluster, source, tmp_path):
    PANEL.sort("day").write_parquet(source)
    cluster.wait_for_workers(2)
    cluster.register_plugin(DiesOnce(task, str(tmp_path / "killed")), name="dies")
    try:
        assert_same_as_whole(source, tmp_path, {"scheduler": cluster}, series="shop")
    finally:
        cluster.wait_for_workers(2)
        cluster.unregister_worker_plugin("dies")
    assert (tmp_path / "killed").exists()


def test_a_bad_cell_is_named_by_its_row_and_the_last_result_stays(cluster, source, tmp_path):
    options = {"series": "shop", "rule": "mlpol", "out": tmp_path / "out", "scheduler": cluster}
    rl.combine(source, "y", **options)
    before = pl.read_parquet(tmp_path / "out")
    table = PANEL.sort("day")
    table.with_columns(table["shop"].scatter(77, None)).write_parquet(source)
    with pytest.raises(rl.InputError, match="row 77, column 'shop': the id is empty"):
        rl.combine(source, "y", **options)
    assert pl.read_parquet(tmp_path / "out").equals(before)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["in.parquet", "out"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"series": None}, "--series names none"),
        ({"pool": True}, "--pool has every series wait"),
        ({"state": "daily.state"}, "--state needs all rows"),
        ({"report": "page.html"}, "--report needs all rows"),
        ({"stream": True}, "not both"),
        ({"out": "out.csv"}, "a folder of Parquet"),
        ({"out": "papers"}, "holds other files"),
        ({"out": "out", "weights": "out"}, "would overwrite"),
        ({"data": PANEL}, "not the path of a Parquet file"),
        ({"scheduler": 8786}, "an address or an open Dask client"),
    ],
)
def test_what_a_cluster_cannot_do_is_refused(options, cause, cluster, source, monkeypatch):
    monkeypatch.chdir(source.parent)
    Path("papers").mkdir()
    Path("papers/thesis.txt").touch()
    usual = {"data": source, "target": "y", "series": "shop", "scheduler": cluster}
    with pytest.raises(rl.InputError, match=cause):
        rl.combine(**usual | options)
    assert Path("papers/thesis.txt").exists()


def test_a_secure_address_without_keys_is_refused_and_lets_python_exit():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tls://127.0.0.1:{ours.getsockname()[1]}"
        script = (
            f"import regretless; regretless.simulate('alternating', 'ftl', scheduler={address!r})"
        )
        done = subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, timeout=40
        )
    assert f"InputError: No Dask scheduler at '{address}'" in done.stderr


def test_an_address_where_no_scheduler_listens_is_named(command, source):
    import dask

    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        done = command(
            "combine", source, "--target", "y", "--series", "shop", "--scheduler", address
        )
    assert done.status == 2
    assert f"No Dask scheduler at '{address}'" in done.err
