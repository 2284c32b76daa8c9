"""What passes between the stages of the pipeline. Lengths are in metres."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from glass_perception.arrays import Floats, Integers, Mask, Pixels
from glass_perception.camera import Camera
from glass_perception.errors import GlassError


class RangeSource(str, Enum):
    """Where a pane's distance came from."""

    DEPTH = "depth"
    SCAN = "scan"
    LIDAR = "lidar"
    FLOOR = "floor"  # the line where the glass meets the floor
    MODEL = "model"  # the network's own depth, scaled by other samples or the floor
    BOUND = "bound"  # not fitted: the nearest distance that the evidence allows


class Quality(str, Enum):
    """Any image can show that there is glass. Only a good one shows that there is none."""

    GOOD = "good"
    DARK = "dark"
    BLURRED = "blurred"
    OVEREXPOSED = "overexposed"
    FLAT = "flat"  # no edge in any direction: a plain wall, or a covered or fogged lens
    BLACK = "almost black"  # in these two, the network misses most glass
    WHITE = "almost white"


@dataclass(frozen=True, eq=False)
class RangeSamples:
    """Returns of a laser scanner or LiDAR, in the colour camera's optical frame."""

    points: Floats  # N×3
    origin: Floats  # where the beams start
    source: RangeSource


@dataclass(frozen=True, eq=False)
class Frame:
    """A colour image and whatever else is known about the moment it was taken."""

    image: Pixels  # H×W×3, RGB
    depth: Floats | None = None  # H×W float32 along z, aligned to the image, NaN where unknown
    camera: Camera | None = None
    stamp_ns: int = 0
    frame_id: str = ""
    ranges: RangeSamples | None = None
    base_from_camera: Floats | None = None  # 4×4; the base frame has z up
    odom_from_camera: Floats | None = None  # 4×4; the odometry frame has z up
    odom_frame: str = "odom"  # its name in TF
    body: Mask | None = None  # H×W: where the image shows the robot itself

    def __post_init__(self) -> None:
        if self.image.ndim != 3 or self.image.shape[2] != 3 or self.image.dtype != "uint8":
            raise GlassError(
                f"the image must be H×W×3 uint8 RGB, not {self.image.shape} {self.image.dtype}"
            )
        size = self.image.shape[:2]
        if self.camera and (self.camera.height, self.camera.width) != size:
            raise GlassError(
                f"the camera is calibrated for {self.camera.width}×{self.camera.height}, "
                f"but the image is {size[1]}×{size[0]}"
            )
        if self.body is not None and (self.body.shape != size or self.body.dtype != "bool"):
            raise GlassError("the body must be a boolean mask of the image's size")
        if self.depth is None:
            return
        if self.camera is None:
            raise GlassError("depth needs the camera's calibration")
        if self.depth.shape != size:
            raise GlassError(
                f"the depth is {'×'.join(map(str, self.depth.shape[::-1]))}, but the image is "
                f"{size[1]}×{size[0]}: give depth that is aligned to the image"
            )
        if self.depth.dtype != "float32":
            raise GlassError(f"depth must be float32 metres, not {self.depth.dtype}")
        # Drivers write 0 for unknown, which would count as a return that is nearer than any pane.
        if (unknown := self.depth <= 0).any():
            object.__setattr__(self, "depth", np.where(unknown, np.float32(np.nan), self.depth))


class Labelled(NamedTuple):
    """An image with its true mask."""

    image: Pixels  # H×W×3, RGB
    glass: Mask
    known: Mask  # false where the label is to be ignored


@dataclass(frozen=True, eq=False)
class Segmentation:
    """What the network says of an image, at the image's size."""

    mask: Mask
    confidence: Pixels  # calibrated probability of glass × 255
    boundary: Mask
    # VGGT-Glass only, at the network's size, with the glass filled in. No metric scale.
    unscaled_depth: Floats | None = None
    unscaled_points: Floats | None = None


@dataclass(frozen=True, eq=False)
class Pane:
    """A flat piece of glass on the plane `normal · X = distance`."""

    normal: Floats  # unit length, pointing away from the camera that saw it
    distance: float
    corners: Floats  # N×3, a convex outline on the plane, in order
    source: RangeSource
    uncertainty: float = 0.0  # how far off the distance may be, one standard deviation

    def as_json(self) -> dict[str, object]:
        return {
            "normal": self.normal.astype(float).round(4).tolist(),
            "distance_m": round(float(self.distance), 3),
            "corners": self.corners.astype(float).round(3).tolist(),
            "source": self.source.value,
            "uncertainty_m": round(float(self.uncertainty), 3),
        }


@dataclass(frozen=True, eq=False)
class Glazing:
    """The glass of one frame, in its optical frame. `rectify` decides which are filled in."""

    panes: tuple[Pane, ...]
    labels: Integers  # H×W int16: the pane that each pixel looks through, or -1


@dataclass(frozen=True, eq=False)
class Hazards:
    """The marked glass, seen or remembered, as a planner needs it."""

    in_odom: bool  # whether coordinates are in the odometry frame; if not, the optical frame
    panes: tuple[Pane, ...]
    # In double precision, since odometry may count from a map's origin, thousands of km away.
    obstacles: Floats  # N×3, nearest first
    clearing: Floats  # N×3: ends of rays from the camera that cross no glass
