"""Where the network stops finding real doors: labels/' closed doors, spoiled in several ways."""

import argparse
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from glass_perception.evaluation.datasets import find_samples
from glass_perception.inference.segmenter import NetworkSegmenter
from glass_perception.sensors.quality import assess
from glass_perception.settings import Settings
from glass_perception.simulation.spoiling import defocused, dimmed, smeared

NOISE = 2.0  # grey levels
CONDITIONS = {
    **{f"brightness × {gain}": partial(dimmed, brightness=gain) for gain in (1, 2, 4, 8)},
    **{
        f"brightness × {gain}": partial(dimmed, brightness=gain, noise=NOISE)
        for gain in (0.2, 0.1, 0.05)
    },
    **{f"{size} px of motion blur": partial(smeared, pixels=size) for size in (9, 51)},
    **{f"{size} px of defocus": partial(defocused, pixels=size) for size in (13, 45)},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", type=Path, nargs="+", help="as labels/draw.py writes them")
    parser.add_argument("--weights", default="")
    options = parser.parse_args()
    settings = Settings(weights=options.weights)
    segmenter, samples = NetworkSegmenter(settings), find_samples(options.datasets, "validation")
    doors = [sample.load() for sample in samples if sample.image.name.startswith("closed")]
    for name, spoil in CONDITIONS.items():
        ratings: Counter[str] = Counter()
        recalls = []
        for image, glass, _ in doors:
            recalls.append(segmenter(spoil(image), settings.threshold).mask[glass].mean())
            ratings[assess(spoil(image)).value] += 1
        print(f"{name}: recall {np.mean(recalls):.2f}, rated {dict(ratings.most_common())}")


if __name__ == "__main__":
    main()
