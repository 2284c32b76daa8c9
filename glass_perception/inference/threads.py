"""Sharing the processor with the rest of the robot."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Event, Thread

import cv2
import torch
from threadpoolctl import threadpool_limits

from glass_perception import SPINS_LONG

USUAL_THREADS = (2, 8)  # a network at batch 1 gains little from more
CONTESTED = 25  # times a second that another program takes a thread's core


def limit_threads(wanted: int) -> None:
    """For the whole process. 0 leaves half of a large machine free."""
    half = cv2.getNumberOfCPUs() // 2  # which heeds a container's quota
    usual = min(max(half, USUAL_THREADS[0]), USUAL_THREADS[1], _threads_of_torch())
    torch.set_num_threads(wanted or usual)
    cv2.setNumThreads(wanted or usual)


@cache
def _threads_of_torch() -> int:
    """Its own choice, which follows OMP_NUM_THREADS."""
    return torch.get_num_threads()


class Courtesy:
    """Stops torch's threads from spinning for as long as other programs want their cores.

    The package shortens the spin when it is imported, but that comes too late in a program that
    imported torch first. What still works then is that GNU OpenMP hardly spins while it has more
    threads than there are cores, so this keeps a team of idle ones.
    """

    def __init__(self) -> None:
        self._dismissal: Event | None = None

    @contextmanager
    def watching(self) -> Iterator[None]:
        started, before = time.monotonic(), _preemptions()
        yield
        contested = _preemptions() - before > 1 + CONTESTED * (time.monotonic() - started)
        if not contested:
            self.close()
        elif SPINS_LONG and self._dismissal is None and torch.get_num_threads() > 1:
            self._dismissal = Event()
            Thread(target=_idle_team, args=(self._dismissal,), daemon=True).start()

    def close(self) -> None:
        if self._dismissal:
            self._dismissal.set()
            self._dismissal = None

    __del__ = close


def _preemptions() -> int:
    if sys.platform != "linux":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_THREAD).ru_nivcsw


def _idle_team(dismissal: Event) -> None:
    torch.get_num_threads()  # or torch would reset this thread's limit in the next lines
    with threadpool_limits((os.cpu_count() or 1) + 1, "openmp"):
        torch.ones(1 << 17)  # large enough to be shared out
    dismissal.wait()
