import importlib
import json
import subprocess
import sys
import time

import pytest
import soundfile

from melwire.cli.main import main
from melwire.files.batch import cluster
from melwire.files.batch.jobs import Job
from melwire.files.batch.workers import run_locally
from melwire.files.inspecting import inspect

# Workers import a conversion by name, which this file cannot offer.
FRAGILE = """
import os
from melwire.files.batch.jobs import Conversion, Report

class Fragile(Conversion):
    suffix, settings_text = "", "fragile"

    def accepts(self, path):
        return True

    def steps(self, source, target, force, mtime_ns):
        if source.name == "crash":
            os.kill(os.getpid(), 9)
        if source.name == "bug":
            raise KeyError("oops")
        yield
        if source.name == "late crash":
            os.kill(os.getpid(), 9)
        target.write_text(str(os.getpid()))
        return Report()
"""


@pytest.fixture
def run_fragile(tmp_path, monkeypatch):
    (tmp_path / "fragile.py").write_text(FRAGILE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "fragile", raising=False)

    def run(names, workers):
        jobs = [Job(tmp_path / name, tmp_path / "out" / name) for name in names]
        for job in jobs:
            job.source.touch()
        return list(run_locally(importlib.import_module("fragile").Fragile(), jobs, False, workers))

    return run


def test_jobs_are_shared_among_processes_that_are_used_again(run_fragile):
    outcomes = run_fragile("abcdefgh", workers=2)
    assert len(outcomes) == 8
    assert len({outcome.job.target.read_text() for outcome in outcomes}) == 2


def test_a_crash_or_a_bug_costs_only_its_own_file(run_fragile):
    outcomes = run_fragile(["a", "crash", "b", "bug", "c"], workers=1)
    assert [outcome.status for outcome in outcomes] == ["done", "failed", "done", "failed", "done"]
    assert "worker died" in outcomes[1].error
    assert "KeyError" in outcomes[3].error


def test_a_crash_among_many_quick_jobs_loses_none_of_those_handed_out_with_it(run_fragile):
    names = [*map(str, range(150)), "crash", *map(str, range(150, 300))]
    outcomes = run_fragile(names, workers=2)
    assert sorted(outcome.job.source.name for outcome in outcomes) == sorted(names)
    assert [outcome.job.source.name for outcome in outcomes if outcome.status != "done"] == ["crash"]


def test_an_output_whose_report_died_with_its_worker_does_not_pass_as_already_there(run_fragile):
    names = [*map(str, range(150)), "late crash", *map(str, range(150, 300))]
    outcomes = run_fragile(names, workers=1)
    assert sorted(outcome.job.source.name for outcome in outcomes) == sorted(names)
    assert all(outcome.status == "done" or "worker died" in outcome.error for outcome in outcomes)


@pytest.fixture
def scheduler(distributed):
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, **options) as local:
        yield local


def test_a_cluster_finishes_an_archive_although_a_worker_is_killed(tmp_path, tones, distributed, scheduler):
    (tmp_path / "in").mkdir()
    for number in range(24):
        soundfile.write(tmp_path / f"in/{number}.wav", tones(20 + number), 16_000)
    address, python = scheduler.scheduler_address, [sys.executable, "-m"]
    options = ["--no-nanny", "--no-dashboard", "--nthreads", "1", "--host", "127.0.0.1"]
    worker_command = [
        *python,
        "distributed.cli.dask_worker",
        address,
        *options,
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    processes = [
        subprocess.Popen([*worker_command, "--name", name], cwd="/") for name in ("doomed", "spared")
    ]
    try:
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        command = [*python, "melwire", "encode", "in", "out", "--scheduler", address, "--json"]
        processes.append(encoder := subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE))
        while len(list(tmp_path.glob("out/*.mlw"))) < 2:
            assert encoder.poll() is None
            time.sleep(0.01)
        doomed = next(worker for worker in scheduler.scheduler.workers.values() if worker.name == "doomed")
        assert doomed.processing
        processes[0].kill()
        summary = json.loads(encoder.communicate(timeout=180)[0])
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert (encoder.returncode, summary["failures"], summary["done"] + summary["skipped"]) == (0, [], 24)
    for number in range(24):
        contents = inspect(tmp_path / f"out/{number}.mlw")
        assert (contents.duration_s, contents.damage) == (20 + number, [])


def test_a_cluster_that_cannot_work_gets_a_clear_error(tmp_path, tones, scheduler, monkeypatch, capfd):
    soundfile.write(tmp_path / "a.wav", tones(), 16_000)
    command = ["encode", str(tmp_path), str(tmp_path / "out"), "--scheduler", scheduler.scheduler_address]
    monkeypatch.setattr(cluster, "WORKER_TIMEOUT_S", 0.2)
    assert main(command) == 1
    assert "has no workers" in capfd.readouterr().err
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(command) == 1
    assert "pip install '.[cluster]'" in capfd.readouterr().err
