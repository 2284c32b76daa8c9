"""Frame → Result: the whole method."""

from typing import Protocol

import numpy as np
from threadpoolctl import ThreadpoolController

from glass_perception.arrays import Pixels
from glass_perception.frame import Frame, Glazing, Hazards, Segmentation
from glass_perception.geometry.gravity import known_down
from glass_perception.geometry.panes import find_panes
from glass_perception.mapping.memory import PaneMemory
from glass_perception.result import Result
from glass_perception.sensors.blindness import BlindnessWatch
from glass_perception.sensors.body import OwnBody, painted_out, without_body
from glass_perception.sensors.quality import assess
from glass_perception.sensors.upright import quarter_turns, turned, turned_back
from glass_perception.settings import Settings

DEFAULTS = Settings()


class Segmenter(Protocol):
    description: str

    def __call__(self, image: Pixels, threshold: float) -> Segmentation: ...


class Pipeline:
    """Finds the glass in one camera's frames, which must come in the order they were taken."""

    def __init__(self, settings: Settings = DEFAULTS, segmenter: Segmenter | None = None) -> None:
        if segmenter is None:
            from glass_perception.inference.segmenter import NetworkSegmenter  # imports torch

            segmenter = NetworkSegmenter(settings)
        self.settings = settings
        self.segmenter = segmenter
        self.memory = PaneMemory(settings)
        self._body = OwnBody(settings, settings.floor_offset)
        self._blindness = BlindnessWatch()
        self._thread_pools = ThreadpoolController()

    def retune(self, settings: Settings) -> None:
        """Applies new thresholds from the next frame on. The network stays as it was loaded."""
        self.settings = self.memory.settings = settings

    def process(self, frame: Frame) -> Result:
        """Raises CannotSeeError instead of reporting no glass in images that could show none."""
        frame = self._body.found_in(frame)
        image = painted_out(frame)
        quality = assess(image)
        self._blindness.check(frame, quality, self.settings.blind_timeout)
        turns = quarter_turns(known_down(frame))
        found = self.segmenter(turned(image, turns), self.settings.threshold)
        segmentation = without_body(turned_back(found, turns), frame.body)
        if frame.camera is None:
            nothing = np.empty((0, 3))
            glazing = Glazing((), np.full(segmentation.mask.shape, -1, np.int16))
            hazards = Hazards(False, (), nothing, nothing)
        else:
            # On these small products, BLAS's threads would only fight the network's for the cores.
            with self._thread_pools.limit(limits=1, user_api="blas"):
                glazing = find_panes(frame, segmentation, self.settings)
                hazards = self.memory.update(frame, segmentation.mask, glazing, quality)
        return Result(frame, quality, segmentation, glazing, hazards)
