"""Frames and their predicted masks as a data set, to be corrected and trained on."""

import hashlib
from pathlib import Path

import numpy as np
from PIL import Image

from glass_perception.arrays import Pixels
from glass_perception.result import Result
from glass_perception.sensors.files import read_image
from glass_perception.storage import atomic


def export_frame(folder: Path, result: Result) -> None:
    """A file that exists is kept: someone may have spent hours correcting it."""
    image = result.frame.image
    name = _name_for(folder / "image", result.frame.stamp_ns, image)
    # The image goes first, since it is what claims the name.
    for kind, pixels in (("image", image), ("mask", result.mask * np.uint8(255))):
        path = folder / kind / name
        if not path.exists():
            with atomic(path) as partial:
                Image.fromarray(pixels).save(partial, compress_level=1)


def fingerprint(image: Pixels) -> str:
    """Tells apart images with one stamp: simulated time starts from zero in every recording."""
    return hashlib.sha256(image.tobytes()).hexdigest()[:8]


def _name_for(images: Path, stamp_ns: int, image: Pixels) -> str:
    plain = images / f"{stamp_ns:019d}.png"
    marked = plain.with_stem(f"{plain.stem}-{fingerprint(image)}")
    if marked.exists() or (plain.exists() and not np.array_equal(read_image(plain), image)):
        return marked.name
    return plain.name
