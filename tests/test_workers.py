"""Real processes over gloo."""

import os
import subprocess
import sys

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import HARMLESS, PATIENCE, ask, free_port, hpt, many, start, wait_until

from hptclassify.ensemble.runtime.devices import gpu_processes

DATA = many(7001) + b"{cut\n"
LAUNCH = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
ON_CPU = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(("workers", "data"), [(2, b""), (2, many(1)), (3, DATA)], ids=["none", "one", "uneven"])
def test_any_number_of_workers_gives_the_same_bytes(workers, data):
    one, several = (hpt("--device", "cpu", "--workers", count, input=data) for count in (1, workers))
    assert (several.returncode, several.stdout, several.stderr) == (one.returncode, one.stdout, one.stderr)


def test_two_runs_at_once_stay_on_loopback(tiny):
    with start("--model", tiny, "--workers", 2) as first, start("--model", tiny, "--workers", 2) as second:
        assert [ask(first, HARMLESS) for _ in range(4)] == [ask(second, HARMLESS) for _ in range(4)]
        leader = psutil.Process(first.pid)
        addresses = {link.laddr.ip for process in (leader, *leader.children()) for link in process.net_connections()}
        assert addresses
        assert addresses <= {"127.0.0.1", "::1"}
    assert (first.returncode, second.returncode) == (0, 0)


def test_a_dead_worker_ends_an_idle_run_and_leaves_no_orphans(tiny):
    with start("--model", tiny, "--workers", 3) as process:
        ask(process, HARMLESS)
        victim, other = psutil.Process(process.pid).children()
        victim.kill()
        assert process.wait(PATIENCE) == 70
        (message,) = process.stderr.read().splitlines()
    assert b"worker 1 died" in message
    assert gone(other)


def test_workers_end_when_the_leader_is_killed(tiny):
    with start("--model", tiny, "--workers", 2) as process:
        ask(process, HARMLESS)
        (worker,) = psutil.Process(process.pid).children()
        process.kill()
    wait_until(lambda: gone(worker))
    assert gone(worker)


def test_accelerate_launch_reads_standard_input_once(tiny):
    command = [*LAUNCH, "--main_process_port", free_port(), "-m", "hptclassify", "--model", tiny]
    result = subprocess.run(command, input=many(7001), capture_output=True, env=ON_CPU, timeout=PATIENCE)
    assert result.returncode == 0, result.stderr.decode()
    assert result.stdout == hpt("--model", tiny, input=many(7001), env=ON_CPU).stdout


def test_two_machines(tiny, tmp_path):
    (tmp_path / "in").write_bytes(many(7001))
    meet = ["--num_machines", "2", "--main_process_ip", "127.0.0.1", "--main_process_port", free_port()]
    job = ["-m", "hptclassify", "--model", tiny, tmp_path / "in", "-o", tmp_path / "out"]
    machines = [subprocess.Popen([*LAUNCH, *meet, "--machine_rank", rank, *job], env=ON_CPU) for rank in "01"]
    assert [machine.wait(PATIENCE) for machine in machines] == [0, 0]
    assert (tmp_path / "out").read_bytes() == hpt("--model", tiny, tmp_path / "in", env=ON_CPU).stdout


@given(st.integers(1, 16), st.integers(1, 256), st.integers(0, 2**40))
def test_gpus_get_equal_shares_of_processes_and_extra_ones_only_with_cpus_to_spare(gpus, cpus, size):
    processes = gpu_processes(gpus, cpus, size)
    assert processes % gpus == 0
    assert gpus == gpu_processes(gpus, cpus, 1000) <= processes <= max(gpus, cpus)
