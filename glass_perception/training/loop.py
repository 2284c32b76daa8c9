"""The one training loop, for every model, on a CPU, a GPU or several machines."""

import hashlib
import logging
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from torch import nn
from torch.utils.data import DataLoader
from tqdm import tqdm

from glass_perception.errors import GlassError
from glass_perception.evaluation.datasets import Sample
from glass_perception.inference.device import fast_precisions
from glass_perception.models.checkpoint import Model, save_checkpoint
from glass_perception.training.batches import Examples, draws, steps_per_epoch
from glass_perception.training.curves import Curves
from glass_perception.training.objective import Example, Objective, Recipe, Workspace
from glass_perception.training.progress import Progress
from glass_perception.training.validation import validate

CHECKPOINT_FILE, PROGRESS_FILE = "model.safetensors", "progress.pt"
MIXED_PRECISION = {torch.float32: "no", torch.bfloat16: "bf16", torch.float16: "fp16"}
VALIDATIONS = 3  # in a run
FEW_IMAGES = 300  # too few to replace the statistics of trained batch norms

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    model: Model
    objective: type[Objective]
    recipe: Recipe
    training: Sequence[Sample]
    validation: Sequence[Sample]
    workspace: Workspace
    out: Path
    precision: str
    save_every: int  # steps
    workers: int

    @property
    def steps(self) -> int:
        return self.recipe.epochs * steps_per_epoch(len(self.training), self.recipe.batch_size)

    def description(self) -> dict[str, Any]:
        digests = "".join(sample.digest() for sample in self.training)
        return {
            "model": self.model.name,
            "config": asdict(self.model.network.config),
            **asdict(self.recipe),
            "seed": self.workspace.seed,
            "images": len(self.training),
            "data": hashlib.sha256(digests.encode()).hexdigest(),
        }


def train(run: Run) -> None:
    """Writes `model.safetensors` in `run.out`, going on from an unfinished run if one is there."""
    accelerator = _accelerator(run)
    main = accelerator.is_main_process
    if run.recipe.batch_size % accelerator.num_processes:
        raise GlassError(
            f"a batch of {run.recipe.batch_size} does not divide over "
            f"{accelerator.num_processes} processes: set --batch-size to a multiple"
        )
    workspace = replace(run.workspace, device=accelerator.device)
    objective = run.objective(run.model.network, workspace).to(accelerator.device)
    optimizer = torch.optim.AdamW(
        objective.parameter_groups(run.recipe.learning_rate), weight_decay=run.recipe.weight_decay
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, partial(rate, run.recipe, run.steps))
    description = {**run.description(), "precision": accelerator.mixed_precision}
    parts = [optimizer, schedule, *filter(None, [accelerator.scaler])]
    progress = Progress(run.out / PROGRESS_FILE, description, objective, parts)
    kept_norms = _kept_norms(run)  # before a stopped run is restored, to go on as it began
    steps = range(progress.restore(), run.steps)
    log.setLevel(logging.NOTSET if main else logging.WARNING)
    log.info(
        "training %s on %d images: %s, %d processes, mixed precision %s",
        run.model.name,
        len(run.training),
        accelerator.device,
        accelerator.num_processes,
        accelerator.mixed_precision,
    )
    if steps.start:
        log.info("resuming after step %d of %d", steps.start, run.steps)
    with accelerator.local_main_process_first():
        objective.prepare(run.training)
    loader = _loader(run, objective, steps, accelerator)
    learner, stepper = accelerator.prepare(objective, optimizer)
    curves = Curves(run.out / "logs")

    learner.train()
    bar = tqdm(loader, "training", run.steps, initial=steps.start, disable=None if main else True)
    for done, batch in enumerate(bar, steps.start + 1):
        torch.manual_seed(hash((workspace.seed, done, accelerator.process_index)))
        for norm in kept_norms:
            norm.eval()
        losses = _step(learner, stepper, batch, run.recipe, accelerator)
        if main:
            curves.add({**losses, "learning_rate": float(schedule.get_last_lr()[0])}, done)
        schedule.step()
        bar.set_postfix(loss=f"{sum(losses.values()):.3f}", refresh=False)
        if not main or done == run.steps:
            continue
        if done % run.save_every == 0:
            progress.save(done)
        if done % math.ceil(run.steps / VALIDATIONS) == 0:
            _validate(run, accelerator, curves, done)

    if main:
        scores, temperature = _validate(run, accelerator, curves, run.steps)
        model = replace(run.model, temperature=temperature)
        save_checkpoint(run.out / CHECKPOINT_FILE, model, {**description, "validation": scores})
        progress.path.unlink(missing_ok=True)
        log.info("wrote %s", run.out / CHECKPOINT_FILE)
    accelerator.wait_for_everyone()
    accelerator.end_training()


def rate(recipe: Recipe, steps: int, step: int) -> float:
    """The share of the full learning rate at a step, counted from 0."""
    warmup = min(recipe.warmup_steps, steps // 5)  # a short run must still reach the full rate
    if step < warmup:
        return (step + 1) / warmup
    share = (step - warmup) / (steps - warmup)
    decays = {"cosine": (1 + math.cos(math.pi * share)) / 2, "linear": 1 - share, "constant": 1.0}
    return decays[recipe.decay]


def _kept_norms(run: Run) -> list[nn.BatchNorm2d]:
    if len(set(run.training)) >= FEW_IMAGES:
        return []
    norms = (each for each in run.model.network.modules() if isinstance(each, nn.BatchNorm2d))
    return [norm for norm in norms if norm.num_batches_tracked]


def _accelerator(run: Run) -> Accelerator:
    device = run.workspace.device
    if device.index is not None:
        torch.cuda.set_device(device)
    if run.precision == "auto":
        fast = fast_precisions(device)
        dtype = torch.bfloat16 if torch.bfloat16 in fast else fast[0]  # it needs no loss scaling
    else:
        dtype = getattr(torch, run.precision)
    return Accelerator(
        cpu=device.type == "cpu",
        mixed_precision=MIXED_PRECISION[dtype],
        # The other processes wait while the first fills the cache or validates.
        kwargs_handlers=[InitProcessGroupKwargs(timeout=timedelta(days=1))],
    )


def _loader(
    run: Run, objective: Objective, steps: range, accelerator: Accelerator
) -> DataLoader[Example]:
    mine = slice(accelerator.process_index, None, accelerator.num_processes)
    batches = draws(len(run.training), run.recipe.batch_size, steps, run.workspace.seed)
    return DataLoader(
        Examples(objective.example, run.training, run.workspace.seed),
        batch_sampler=(batch[mine] for batch in batches),
        num_workers=run.workers,
        pin_memory=accelerator.device.type == "cuda",
    )


def _step(
    learner: Objective,
    optimizer: torch.optim.Optimizer,
    batch: Example,
    recipe: Recipe,
    accelerator: Accelerator,
) -> dict[str, float]:
    terms = learner({name: value.to(accelerator.device) for name, value in batch.items()})
    losses = {f"loss/{name}": term.item() for name, term in terms.items()}
    if not math.isfinite(sum(losses.values())):
        raise GlassError("the loss is NaN: lower --learning-rate, or use --precision float32")
    accelerator.backward(sum(terms.values()))
    if recipe.max_gradient_norm:
        accelerator.clip_grad_norm_(learner.parameters(), recipe.max_gradient_norm)
    optimizer.step()
    optimizer.zero_grad()
    return losses


def _validate(
    run: Run, accelerator: Accelerator, curves: Curves, step: int
) -> tuple[dict[str, Any], float]:
    with accelerator.autocast():
        scores, temperature = validate(run.model.network.eval(), run.validation, accelerator.device)
    run.model.network.train()
    shown = {"iou": scores["per_image"]["iou"], "false_glass": scores["false_glass"]}
    shown = {name: value for name, value in shown.items() if value is not None}
    curves.add({f"validation/{name}": value for name, value in shown.items()}, step)
    log.info("step %d: validation %s", step, ", ".join(f"{k} {v:.4f}" for k, v in shown.items()))
    return scores, temperature
