"""Train a model, or fine-tune one. Repeat the command to resume a run that was stopped."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glass_perception.cli.options import add_out, add_settings, positive, read_settings
from glass_perception.errors import GlassError
from glass_perception.models import catalogue
from glass_perception.settings.network import NetworkSettings

if TYPE_CHECKING:
    from glass_perception.models.checkpoint import Model

RECIPE_OPTIONS = {"epochs": int, "batch_size": int, "learning_rate": float}
FINE_TUNING_RATE = 0.2  # of the recipe's


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "datasets",
        nargs="+",
        type=Path,
        metavar="DATASET",
        help="A folder that holds image/ and mask/, or a train/ folder with them.",
    )
    add_out(parser)
    add(
        "--validation",
        nargs="+",
        type=Path,
        metavar="DATASET",
        help="What to validate and calibrate on. Default: a tenth of the images, held out.",
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--fine-tune", action="store_true", help="Start from --weights, or else the shipped ones."
    )
    start.add_argument(
        "--from-scratch", action="store_true", help="Start from no pretrained weights at all."
    )
    add("--config", type=Path, metavar="JSON", help="A file of changes to the model's config.")
    for name, kind in RECIPE_OPTIONS.items():
        add(f"--{name.replace('_', '-')}", type=positive(kind), help="Default: the model's recipe.")
    add("--seed", type=int, default=0, help="Default: 0.")
    add(
        "--cache",
        type=Path,
        metavar="DIR",
        help="For features and pseudo truth. Default: OUT/cache.",
    )
    add("--save-every", type=positive(int), default=200, metavar="STEPS", help="Default: 200.")
    add("--workers", type=int, help="Processes that load data. Default: 4 with a GPU, else 0.")
    add_settings(parser, NetworkSettings, omit=["threshold", "threads"])


def run(options: Namespace) -> None:
    from glass_perception.evaluation.datasets import find_samples
    from glass_perception.inference.device import choose_device
    from glass_perception.storage import refuse_existing
    from glass_perception.training.loop import CHECKPOINT_FILE, Run, train
    from glass_perception.training.objective import Workspace
    from glass_perception.training.validation import held_out

    settings = read_settings(options, NetworkSettings)
    device = choose_device(settings.device)
    if options.seed < 0 or (options.workers or 0) < 0:
        raise GlassError("--seed and --workers cannot be negative")
    if not options.overwrite:
        refuse_existing([options.out / CHECKPOINT_FILE])
    training = find_samples(options.datasets, "train")
    if options.validation:
        validation = find_samples(options.validation, "validation")
    else:
        training, validation = held_out(training, options.seed)
    if not training:
        raise GlassError("one image is too few to hold any out: add more, or give --validation")

    fine_tuning = options.fine_tune or bool(settings.weights)
    model = _starting_model(options, settings, fine_tuning)
    family = catalogue.family(model.name)
    module = import_module(f"glass_perception.training.objectives.{family.module}")
    objective = getattr(module, f"{family.network_class}Objective")
    recipe = objective.recipe
    if fine_tuning:
        recipe = replace(recipe, learning_rate=FINE_TUNING_RATE * recipe.learning_rate)
    given = {name: value for name in RECIPE_OPTIONS if (value := getattr(options, name))}
    cache = options.cache or options.out / "cache"
    train(
        Run(
            model=model,
            objective=objective,
            recipe=replace(recipe, **given),
            training=training,
            validation=validation,
            workspace=Workspace(cache, device, settings.backbone, options.seed),
            out=options.out,
            precision=settings.precision,
            save_every=options.save_every,
            workers=4 * (device.type == "cuda") if options.workers is None else options.workers,
        )
    )


def _starting_model(options: Namespace, settings: NetworkSettings, fine_tuning: bool) -> "Model":
    import torch

    from glass_perception.models.checkpoint import Model, load_model, reconfigured

    torch.manual_seed(options.seed)
    changes = _read_config(options.config) if options.config else {}
    if fine_tuning:
        if options.from_scratch:
            raise GlassError("--from-scratch and --weights contradict each other")
        model = load_model(settings.model, settings.weights, settings.backbone)
        return reconfigured(model, changes, settings.backbone) if changes else model
    name = settings.model or catalogue.DEFAULT_MODEL
    network = catalogue.build(name, changes)
    if not options.from_scratch or network.borrows_weights:
        network.load_pretrained(settings.backbone)
    return Model(name, network)


def _read_config(path: Path) -> dict[str, Any]:
    try:
        changes = json.loads(path.read_bytes())
    except ValueError as error:
        raise GlassError(f"{path} is no JSON object: {error}") from error
    if not isinstance(changes, dict):
        raise GlassError(f'{path} is no JSON object: write the changes as {{"FIELD": VALUE}}')
    return changes
