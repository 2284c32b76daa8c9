"""A whole replay, from a bag on disk to a folder of results."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from threading import Event, current_thread, main_thread
from typing import Any

from tqdm import tqdm

from glass_perception.bags.destination import RESULTS, check_destination, clear_destination
from glass_perception.bags.job import Job
from glass_perception.bags.playback import Playback
from glass_perception.bags.reader import Bag
from glass_perception.bags.replay import Replay
from glass_perception.bags.truth import true_masks
from glass_perception.bags.writer import BagWriter
from glass_perception.evaluation.report import Report
from glass_perception.messages.sensors import SIMULATED_TOPICS
from glass_perception.pipeline import Pipeline, Segmenter
from glass_perception.result import Result
from glass_perception.sensors.topics import Role

_PROGRESS = "replaying {percentage:3.0f}%|{bar}| {n:.0f} of {total:.0f} s [{elapsed}<{remaining}]"


def replay_bag(
    job: Job,
    segmenter: Segmenter | None = None,
    watch: Callable[[Result], None] = lambda result: None,
) -> dict[str, Any]:
    """Writes the results and returns what report.json holds. Ctrl-C ends it early, but in order."""
    bag = Bag(job.bag)
    playback = Playback(bag, job)
    truth = true_masks(bag, job.masks) if job.masks else None
    results = [job.out / name for name in RESULTS]
    check_destination(results, job.overwrite, bag.files)
    pipeline = Pipeline(job.settings, segmenter)
    clear_destination(results)  # only now that nothing can stop the run from starting

    report, started = Report(), time.monotonic()
    with _stop_requests() as stop:
        with closing(BagWriter(job.out / "bag")) as writer:
            replay = Replay(job, pipeline, playback.topics, writer, report, truth)
            for result in _play(playback, replay, stop):
                watch(result)
                if stop.is_set():
                    break
        end_s, faults = playback.end_s, list(bag.faults.values())
        if stop.is_set():
            end_s = replay.reached_s
            faults.append(f"the replay was stopped at {end_s:.1f} s")
        report.frames["dropped_for_rate"] = playback.dropped
        topics = {role.value: name for role, name in playback.topics.items() if name in bag.kinds}
        about = {
            "bag": job.bag.resolve().name,
            "simulated": playback.topics[Role.IMAGE] == SIMULATED_TOPICS[Role.IMAGE],
            "model": pipeline.segmenter.description,
            "topics": topics,
            "settings": asdict(job.settings) | asdict(job.inputs),
            "start_s": job.start,
            "end_s": round(end_s, 4),
            "rate_hz": job.rate,
            "interrupted": stop.is_set(),
            "faults": faults,
            "failed_checks": _failed_checks(job, report.scores.summary()),
        }
        summary = report.summary(about, time.monotonic() - started, pipeline.memory.known_panes())
        report.write(job.out, summary)
    return summary


def _play(playback: Playback, replay: Replay, stop: Event) -> Iterator[Result]:
    start, end = playback.start_s, playback.end_s
    with tqdm(total=end - start or 1, bar_format=_PROGRESS, disable=None, leave=False) as progress:
        for role, record, seconds in playback:
            if stop.is_set():
                return
            replay.add(role, record, seconds)
            yield from replay.results()
            progress.update(int(min(seconds, end) - start) - progress.n)
        yield from replay.results(last=True)


def _failed_checks(job: Job, scores: dict[str, Any] | None) -> list[str]:
    if scores is None:
        return [f"no mask in {job.masks} fits a frame's stamp and size"] if job.masks else []
    failed = []
    for name, limit, sign, side in (
        ("iou", job.min_iou, -1, "below"),
        ("false_glass", job.max_false_glass, 1, "above"),
        ("flicker", job.max_flicker, 1, "above"),
    ):
        if limit is None:
            continue
        if scores[name] is None:
            failed.append(f"{name} is undefined on these frames")
        elif sign * (scores[name] - limit) > 0:
            failed.append(f"{name} is {scores[name]:.4f}, {side} {limit:g}")
    return failed


@contextmanager
def _stop_requests() -> Iterator[Event]:
    """Holds back Ctrl-C and SIGTERM, which would otherwise land in the middle of a write."""
    stop = Event()
    numbers = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
