"""The sizes of VGGT-Glass. The defaults are those of the paper and of `facebook/VGGT-1B`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from glass_perception.errors import GlassError
from glass_perception.models.blocks.transformer import PATCH

INTERPOLATIONS = ("inverse_depth", "depth")
SCALES = 4


def _multiples(values: Sequence[int], count: int, unit: int) -> bool:
    return len(values) == count and all(value > 0 and value % unit == 0 for value in values)


@dataclass(frozen=True)
class VGGTGlassConfig:
    input_size: tuple[int, int] = (518, 518)  # height, width
    width: int = 1024
    heads: int = 16
    registers: int = 4
    patch_blocks: int = 24  # of DINOv2
    taps: tuple[int, ...] = (4, 11, 17, 23)  # the frame blocks that the heads read, from 0
    lora_rank: int = 16
    dense_channels: tuple[int, ...] = (256, 512, 1024, 1024)  # one per tap
    dense_width: int = 256
    glass_channels: tuple[int, ...] = (64, 128, 256, 512)  # one per tap
    interpolation: str = "inverse_depth"  # what the pseudo ground truth takes as linear on a pane
    recompute: bool = True  # training keeps each block's input only, to save memory

    def __post_init__(self) -> None:
        def require(field: str, holds: bool, rule: str) -> None:
            if not holds:
                raise GlassError(f"{field} must be {rule}, not {getattr(self, field)!r}")

        for count in ("width", "registers", "patch_blocks", "lora_rank"):
            require(count, getattr(self, count) > 0, "above 0")
        require("interpolation", self.interpolation in INTERPOLATIONS, " or ".join(INTERPOLATIONS))
        require("input_size", _multiples(self.input_size, 2, PATCH), f"2 multiples of {PATCH}")
        rising = all(first < second for first, second in pairwise((-1, *self.taps)))
        require("taps", rising and len(self.taps) == SCALES, f"{SCALES} rising block numbers")
        require("glass_channels", _multiples(self.glass_channels, SCALES, 1), f"{SCALES} counts")
        # Positions are encoded as sines and cosines of x and y, so channels come in fours.
        require(
            "heads", self.heads > 0 and self.width % (4 * self.heads) == 0, "a divisor of width/4"
        )
        require(
            "dense_channels", _multiples(self.dense_channels, SCALES, 4), f"{SCALES} multiples of 4"
        )
        require("dense_width", _multiples([self.dense_width], 1, 8), "a multiple of 8")

    @property
    def grid(self) -> tuple[int, int]:
        return self.input_size[0] // PATCH, self.input_size[1] // PATCH


CONFIGS = {"vggt-glass": VGGTGlassConfig()}

# The same architecture, small enough to train on a CPU.
REDUCED = VGGTGlassConfig(
    input_size=(84, 84),
    width=32,
    heads=2,
    patch_blocks=1,
    taps=(0, 1, 2, 3),
    lora_rank=4,
    dense_channels=(8, 8, 16, 16),
    dense_width=8,
    glass_channels=(16, 16, 32, 32),
    recompute=False,
)
