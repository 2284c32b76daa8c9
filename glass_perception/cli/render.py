"""Render simulated corridors and glass doors with true masks, to train on."""

from argparse import ArgumentParser, Namespace
from itertools import islice
from pathlib import Path

from glass_perception.cli.options import positive
from glass_perception.errors import GlassError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="A new folder.")
    parser.add_argument("--count", type=positive(int), default=480, help="Default: 480.")
    parser.add_argument("--seed", type=positive(int), default=1, help="Default: 1.")
    parser.add_argument(
        "--over",
        nargs="+",
        type=Path,
        metavar="DATASET",
        help="Put the doors in front of these labelled photos, each once closed and once open.",
    )


def run(options: Namespace) -> None:
    import numpy as np

    from glass_perception.evaluation.datasets import find_samples
    from glass_perception.simulation.composites import composites
    from glass_perception.simulation.photos import halls, write_photos
    from glass_perception.storage import drafts

    rng = np.random.default_rng(options.seed)
    if options.over:
        samples = find_samples(options.over, "train")
        photos = composites(lambda: samples[rng.integers(len(samples))].load(), rng)
    else:
        photos = halls(rng)
    if options.out.exists():
        raise GlassError(f"{options.out} exists: choose a new folder as --out")
    with drafts(options.out) as draft:  # a part of a data set would pass for the whole
        draft.mkdir()
        write_photos(draft, islice(photos, options.count), str(options.seed))
