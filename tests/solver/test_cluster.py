import os
import signal

import numpy as np
import psutil
import pytest
from distributed import get_task_stream

import qwd
from qwd.solver import cluster


@pytest.fixture(scope="module")
def client():
    with cluster.connect(None, 2) as client:
        yield client


@pytest.fixture(autouse=True)
def small_scans_on_several_blocks(monkeypatch):
    monkeypatch.setattr(cluster, "_LEAST_NANOSECONDS", 2e5)
    monkeypatch.setattr(cluster, "_MOST_BLOCK_ROWS", 400)


def test_workers_give_the_same_answer(client, image_problem, certified):
    x, y, weights, costs, optimum = image_problem
    result = qwd.transport(x, y, weights_x=weights[0], weights_y=weights[1], client=client)
    assert certified(result, costs, *weights) == pytest.approx(optimum, rel=1e-11)


def test_float_sets(client):
    x, y = np.random.default_rng(0).normal(size=(2, 1000, 50))
    assert qwd.distance(x, y, client=client) == pytest.approx(qwd.distance(x, y), rel=1e-11)


def test_a_scheduler_by_address(client):
    x, y = qwd.house_numbers(1000, size=16), qwd.house_numbers(800, size=16, seed=1)
    with cluster.connect(client.scheduler.address, None) as second, get_task_stream(second) as log:
        assert qwd.distance(x, y, client=second) == pytest.approx(qwd.distance(x, y), rel=1e-11)
    assert len({task["worker"] for task in log.data}) == 2


def test_the_local_cluster_listens_on_loopback_alone(client):
    processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
    sockets = [socket for process in processes for socket in process.net_connections()]
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}


def test_a_worker_killed_in_mid_sweep_changes_nothing(client, monkeypatch):
    x, y = (qwd.house_numbers(3000, size=16, seed=seed) for seed in (0, 1))
    victims, scan = [next(iter(client.run(os.getpid).values()))], cluster.ClusterCosts.scan

    def scan_and_kill(costs, rows, columns, offsets, count, done):
        def kill_after_the_first_task(_):
            if len(rows) == len(columns) == 3000 and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        return scan(costs, rows, columns, offsets, count, kill_after_the_first_task)

    monkeypatch.setattr(cluster.ClusterCosts, "scan", scan_and_kill)
    assert qwd.distance(x, y, client=client) == pytest.approx(qwd.distance(x, y), rel=1e-12)
    assert not victims
