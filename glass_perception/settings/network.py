"""Which network runs, and where."""

from dataclasses import dataclass

from glass_perception.settings.fields import Checked, setting


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(Checked):
    model: str = setting(
        "",
        "lite, lgnet-large, lgnet-base, lgnet-small or vggt-glass. "
        "Empty means the one that the weights are for, or else lite.",
    )
    weights: str = setting("", "Checkpoint file. Empty means the weights shipped for lite.")
    backbone: str = setting(
        "", "Local folder holding the pretrained backbone. Empty means the Hugging Face hub."
    )
    device: str = setting("auto", "auto, cpu, cuda or cuda:N. auto takes a GPU if there is one.")
    precision: str = setting(
        "auto",
        "Number format of the network. auto takes the fastest that agrees with float32.",
        choices=("auto", "float32", "bfloat16", "float16"),
    )
    threads: int = setting(
        0,
        "Most CPU threads to compute on. 0 means half of the cores, but at least 2 and at most 8.",
        within=(0, 256),
    )
    threshold: float = setting(
        0.5, "Probability above which a pixel is glass.", within=(0.01, 0.99), live=True
    )
