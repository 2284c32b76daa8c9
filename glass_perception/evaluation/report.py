"""What a replay found, as report.json for programs and report.html for people."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from glass_perception.arrays import Mask
from glass_perception.evaluation.sequence import SequenceScores
from glass_perception.evaluation.timeline import Timeline
from glass_perception.evaluation.top_view import TopView
from glass_perception.frame import Hazards, Pane, Quality
from glass_perception.result import Result
from glass_perception.storage import atomic

GENERATOR = "made by glass-perception"
_MOST_REASONS = 50
_MOST_TIMES = 10
_FIGURE = re.compile(r"\d+\.\d+")


class Reasons:
    """Counts sentences. Those that differ only in a measurement count as one."""

    def __init__(self) -> None:
        self._entries: dict[str, dict[str, Any]] = {}

    def add(self, seconds: float, reason: str) -> None:
        key = _FIGURE.sub("", reason)
        if key not in self._entries and len(self._entries) >= _MOST_REASONS:
            key = reason = "other reasons"
        entry = self._entries.setdefault(key, {"reason": reason, "count": 0, "first_s": []})
        entry["count"] += 1
        entry["last_s"] = seconds
        if entry["count"] <= _MOST_TIMES:
            entry["first_s"].append(seconds)

    def as_json(self) -> list[dict[str, Any]]:
        return sorted(self._entries.values(), key=lambda entry: -entry["count"])


class Report:
    """Its size has a bound, however many frames it is given. Times are seconds into the bag."""

    def __init__(self) -> None:
        self.frames = Counter(processed=0, skipped=0, dropped_for_rate=0, with_glass=0)
        self._skipped, self._notices = Reasons(), Reasons()
        self.scores = SequenceScores()
        self._timeline, self._top_view = Timeline(), TopView()
        self._latencies: Counter[float] = Counter()
        self._hazards: Hazards | None = None
        self._period: tuple[float, float] | None = None

    def skip(self, seconds: float, reason: str) -> None:
        self.frames["skipped"] += 1
        self._skipped.add(seconds, reason)
        self._timeline.skip(seconds)

    def notice(self, seconds: float, sentence: str) -> None:
        self._notices.add(seconds, sentence)

    def add(
        self,
        seconds: float,
        result: Result,
        latency: float,
        notices: Iterable[str] = (),
        truth: Mask | None = None,
    ) -> None:
        self.frames.update(processed=1, with_glass=int(result.mask.any()))
        for sentence in notices:
            self.notice(seconds, sentence)
        if result.quality is not Quality.GOOD:
            self.notice(seconds, f"The image is {result.quality.value}, so it removes no glass")
        iou = self.scores.add(result.segmentation, truth)
        self._timeline.add(seconds, result, latency, truth, iou)
        self._top_view.add(seconds, result)
        self._latencies[float(f"{1000 * latency:.3g}")] += 1
        self._hazards = result.hazards
        self._period = (self._period[0] if self._period else seconds, seconds)

    def summary(
        self, about: dict[str, Any], elapsed: float, remembered: tuple[Pane, ...] | None = None
    ) -> dict[str, Any]:
        """Two runs on the same frames differ only in `timing`."""
        spans, hazards = self._timeline.spans, self._hazards
        panes = hazards.panes if hazards and remembered is None else remembered or ()
        first, last = self._period or (0, 0)
        unsteady = ("slowest_ms", "picture")
        distances = [span.nearest_m for span in spans if span.nearest_m is not None]
        found = {
            "frames": dict(self.frames),
            "processed_hz": (self.frames["processed"] - 1) / (last - first)
            if last > first
            else None,
            "scores": self.scores.summary(),
            "skipped": self._skipped.as_json(),
            "notices": self._notices.as_json(),
            "driven_m": self._top_view.driven,
            "nearest_glass_m": min(distances, default=None),
            "panes_frame": hazards and ("camera" if remembered is None else "odom"),
            "panes": [pane.as_json() for pane in panes],
            "timeline": [
                {name: value for name, value in vars(span).items() if name not in unsteady}
                for span in spans
            ],
            "timing": {"elapsed_s": elapsed, "latency_ms": self._latency()},
        }
        return {"generator": GENERATOR, **about, **_rounded(found)}

    def write(self, folder: Path, summary: dict[str, Any]) -> None:
        templates = Environment(
            loader=PackageLoader("glass_perception.evaluation", "."),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        drawn = {
            "spans": [vars(span) for span in self._timeline.spans],
            "map": self._top_view.as_json(),
        }
        page = templates.get_template("report.html").render(summary, drawn=_rounded(drawn))
        texts = {"report.json": json.dumps(summary, indent=1) + "\n", "report.html": page}
        for name, text in texts.items():
            with atomic(folder / name) as path:
                path.write_text(text, "utf-8", "replace")

    def _latency(self) -> dict[str, float] | None:
        if not self._latencies:
            return None
        values, counts = zip(*sorted(self._latencies.items()), strict=True)
        ranks = np.cumsum(counts)
        shares = {"median": 0.5, "p95": 0.95, "max": 1.0}
        return {
            name: values[int(np.searchsorted(ranks, share * ranks[-1]))]
            for name, share in shares.items()
        }


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_rounded(each) for each in value]
    return round(value, 4) + 0.0 if isinstance(value, float) else value
