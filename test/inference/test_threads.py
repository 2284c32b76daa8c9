import os
import subprocess
import sys
import threading
from itertools import count

import cv2
import pytest
import torch

from glass_perception.inference import threads


@pytest.fixture(autouse=True)
def restored():
    before = torch.get_num_threads(), cv2.getNumThreads()
    yield
    torch.set_num_threads(before[0])
    cv2.setNumThreads(before[1])


@pytest.mark.parametrize(
    ("cores", "of_torch", "wanted", "taken"),
    [(1, 1, 0, 1), (2, 2, 0, 2), (12, 12, 0, 6), (64, 32, 0, 8), (12, 1, 0, 1), (12, 6, 3, 3)],
)
def test_half_of_a_large_machine_stays_free(monkeypatch, cores, of_torch, wanted, taken):
    monkeypatch.setattr(cv2, "getNumberOfCPUs", lambda: cores)
    monkeypatch.setattr(threads, "_threads_of_torch", lambda: of_torch)
    threads.limit_threads(wanted)
    assert torch.get_num_threads() == cv2.getNumThreads() == taken


@pytest.mark.skipif(sys.platform != "linux", reason="only GNU OpenMP spins for long")
@pytest.mark.parametrize(
    ("given", "spins"),
    [({}, 3000), ({"GOMP_SPINCOUNT": "7"}, 7), ({"OMP_WAIT_POLICY": "PASSIVE"}, 0)],
)
def test_openmp_spins_briefly_unless_the_user_chose(given, spins):
    others = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    shown = subprocess.run(
        [sys.executable, "-c", "import glass_perception, torch"],
        env=others | given | {"OMP_DISPLAY_ENV": "VERBOSE"},
        capture_output=True,
        text=True,
    )
    assert f"GOMP_SPINCOUNT = '{spins}'" in shown.stderr


def test_an_idle_team_is_kept_only_while_the_cores_are_contested(monkeypatch):
    torch.set_num_threads(2)
    monkeypatch.setattr(threads, "SPINS_LONG", True)
    courtesy, before = threads.Courtesy(), set(threading.enumerate())
    monkeypatch.setattr(threads, "_preemptions", count(step=10**6).__next__)
    for _ in range(3):
        with courtesy.watching():
            pass
    [leader] = set(threading.enumerate()) - before
    monkeypatch.setattr(threads, "_preemptions", lambda: 0)
    with courtesy.watching():
        pass
    leader.join(60)
    assert not leader.is_alive() and torch.get_num_threads() == 2
