"""Score a model on labelled images."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from glass_perception.cli.options import add_json, add_settings, read_settings, require_extras
from glass_perception.errors import GlassError
from glass_perception.settings.network import NetworkSettings

DIAGRAM_SUFFIXES = (".png", ".svg", ".pdf")
SCORE_NAMES = {
    "iou": "IoU",
    "f_beta": "F-beta (beta² = 0.3)",
    "mae": "MAE of probabilities",
    "mae_binary": "MAE of binary masks",
    "ber": "BER (%)",
    "accuracy": "accuracy",
    "recall": "recall",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "datasets",
        nargs="+",
        type=Path,
        metavar="DATASET",
        help="A folder that holds image/ and mask/, or a test/ folder with them.",
    )
    add_json(parser)
    parser.add_argument(
        "--reliability", type=Path, metavar="PNG", help="Draw a reliability diagram to a new file."
    )
    add_settings(parser, NetworkSettings)


def run(options: Namespace) -> None:
    from tqdm import tqdm

    from glass_perception.evaluation.calibration import draw_reliability
    from glass_perception.evaluation.datasets import find_samples
    from glass_perception.evaluation.metrics import Tally, summarise
    from glass_perception.inference.segmenter import NetworkSegmenter
    from glass_perception.storage import atomic

    settings = read_settings(options, NetworkSettings)
    if options.reliability:
        require_extras("--reliability", "matplotlib")
        if options.reliability.exists() or options.reliability.suffix not in DIAGRAM_SUFFIXES:
            raise GlassError("--reliability must name a new .png, .svg or .pdf file")
        options.reliability.parent.mkdir(parents=True, exist_ok=True)
    datasets = {str(root): find_samples([root], "test") for root in options.datasets}
    segmenter = NetworkSegmenter(settings)
    tallies: dict[str, list[Tally]] = {name: [] for name in datasets}
    for name, samples in datasets.items():
        for sample in tqdm(samples, name, leave=False, disable=None):
            image, glass, known = sample.load()
            found = segmenter(image, settings.threshold)
            tallies[name].append(Tally.of(found.mask, found.confidence, glass, known))
    summaries = {name: summarise(each) for name, each in tallies.items()}
    if options.json:
        overall = summarise([tally for each in tallies.values() for tally in each])
        print(
            json.dumps({"model": segmenter.description, **overall, "datasets": summaries}, indent=2)
        )
    else:
        print(segmenter.description, *(_table(*entry) for entry in summaries.items()), sep="\n\n")
    if options.reliability:
        pooled = {name: Tally.pooled(each) for name, each in tallies.items()}
        with atomic(options.reliability) as partial:
            draw_reliability(pooled, partial)


def _table(name: str, summary: dict[str, Any]) -> str:
    without = summary["images_without_glass"]
    lines = [f"{name}: {summary['images']} images, {without} of them without glass"]
    if without < summary["images"]:
        lines.append(f"  {'':<22}{'per image':>10}{'pooled':>10}")
        lines += [
            f"  {label:<22}{summary['per_image'][key]:>10.4f}{summary['pooled'][key]:>10.4f}"
            for key, label in SCORE_NAMES.items()
        ]
    lines.append(f"  {'calibration error':<32}{summary['calibration_error']:>10.4f}")
    if summary["false_glass"] is not None:
        lines.append(f"  {'called glass where there is none':<32}{summary['false_glass']:>10.3%}")
    return "\n".join(lines)
