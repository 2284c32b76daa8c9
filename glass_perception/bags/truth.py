"""True masks for a bag's frames, found by stamp."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from glass_perception.arrays import Mask, Pixels
from glass_perception.bags.reader import Bag, absolute
from glass_perception.errors import GlassError
from glass_perception.evaluation.corrections import fingerprint
from glass_perception.evaluation.datasets import MASK_ENDING
from glass_perception.evaluation.masks import glass_in, read_colours
from glass_perception.frame import Frame
from glass_perception.sensors.files import image_files, read_image
from glass_perception.sensors.headers import SECOND, stamp_of
from glass_perception.sensors.images import decode_colour
from glass_perception.sensors.topics import TYPES, Role

_TOLERANCE_NS = SECOND // 500  # allows for stamps that were rounded to milliseconds
# Another picture, and not the same one compressed or retouched: so many pixels differ by so much.
_CHANGED_SHARE, _CHANGED_LEVELS = 0.05, 32


class _Name(NamedTuple):
    stamp_ns: int
    fingerprint: str


class MaskFolder:
    """Files named by stamp, in nanoseconds or in seconds with a decimal point.

    Exports of several bags can share stamps, so a mask must also fit the frame's picture.
    """

    def __init__(self, folder: Path) -> None:
        files = image_files(folder / "mask" if (folder / "mask").is_dir() else folder)
        if not files:
            raise GlassError(f"{folder} holds no masks")
        self._files: dict[_Name, Path] = {}
        for file in files:
            if self._files.setdefault(_name_of(file), file) != file:
                raise GlassError(f"{file} has the same stamp as another mask: remove one")
        self._names = sorted(self._files)

    def __call__(self, frame: Frame) -> Mask | None:
        first, end = (
            bisect_left(self._names, frame.stamp_ns + offset, key=attrgetter("stamp_ns"))
            for offset in (-_TOLERANCE_NS, _TOLERANCE_NS + 1)
        )
        near = sorted(self._names[first:end], key=lambda name: abs(name.stamp_ns - frame.stamp_ns))
        own = fingerprint(frame.image) if any(name.fingerprint for name in near) else None
        marked = (self._files[name] for name in near if name.fingerprint == own)
        plain = (self._files[name] for name in near if not name.fingerprint)
        file = next(chain(marked, (mask for mask in plain if _fits(mask, frame.image))), None)
        return glass_in(read_colours(file, file), file) if file else None


class MaskTopic:
    """Reads the bag on its own, so that it does not matter how late a mask was logged."""

    def __init__(self, bag: Bag, topic: str) -> None:
        self._topic = topic
        self._messages = self._read(bag)
        self._next = next(self._messages, None)
        self._asked_ns = 0

    def __call__(self, frame: Frame) -> Mask | None:
        stamp_ns = frame.stamp_ns
        while stamp_ns < self._asked_ns and self._next and stamp_of(self._next) >= self._asked_ns:
            self._next = next(self._messages, None)  # from before the clock jumped back
        self._asked_ns = stamp_ns
        while self._next and stamp_of(self._next) < stamp_ns - _TOLERANCE_NS:
            self._next = next(self._messages, None)
        if self._next is None or stamp_of(self._next) > stamp_ns + _TOLERANCE_NS:
            return None
        if "16" in getattr(self._next, "encoding", ""):  # as colour, the label 1 would be black
            raise GlassError(f"{self._topic} has 16-bit pixels: record masks as mono8")
        return glass_in(decode_colour(self._next), Path(self._topic))

    def _read(self, bag: Bag) -> Iterator[Any]:
        for record in bag.records({self._topic: 0}):
            with suppress(GlassError):  # its frame goes unscored
                yield record.decoded()[0]


def true_masks(bag: Bag, source: str) -> MaskFolder | MaskTopic:
    if bag.kinds.get(absolute(source)) in TYPES[Role.IMAGE]:
        return MaskTopic(bag, absolute(source))
    if Path(source).is_dir():
        return MaskFolder(Path(source))
    images = ", ".join(topic for topic, kind in bag.kinds.items() if kind in TYPES[Role.IMAGE])
    raise GlassError(f"--masks {source} is neither a folder nor one of the image topics {images}")


def _fits(mask: Path, image: Pixels) -> bool:
    """False if the mask was exported with another picture."""
    file = mask.parent.parent / "image" / mask.name
    if mask.parent.name != "mask" or not file.is_file():
        return True
    saved = read_image(file)
    if saved.shape != image.shape:
        return False
    changed = cv2.absdiff(saved, image).max(axis=2) > _CHANGED_LEVELS
    return bool(changed.mean() < _CHANGED_SHARE)


def _name_of(file: Path) -> _Name:
    stem = file.stem.removesuffix(MASK_ENDING)
    if not (parts := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?)(?:-([0-9a-f]{8}))?", stem)):
        raise GlassError(
            f"{file} is not named by its image's stamp, "
            "as in 1700000000250000000.png or 1700000000.25.png"
        )
    stamp, mark = parts.groups("")
    return _Name(int(Decimal(stamp) * SECOND) if "." in stamp else int(stamp), mark)
