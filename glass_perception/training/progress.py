"""The state of an unfinished run, kept so that it can go on exactly where it was."""

from pathlib import Path
from typing import Any

import torch
from torch import nn

from glass_perception.errors import GlassError
from glass_perception.models.checkpoint import read_pickled
from glass_perception.storage import atomic


class Progress:
    """`run` describes everything that decides the result; `parts` have a `state_dict`."""

    def __init__(
        self, path: Path, run: dict[str, Any], learner: nn.Module, parts: list[Any]
    ) -> None:
        self.path, self.run, self.learner, self.parts = path, run, learner, parts

    def save(self, step: int) -> None:
        state = {
            "run": self.run,
            "step": step,
            "learner": self.learner.state_dict(),
            "parts": [part.state_dict() for part in self.parts],
        }
        with atomic(self.path) as partial, partial.open("wb") as file:
            try:
                torch.save(state, file)
            except RuntimeError as error:  # torch trips over the failed write, and hides its cause
                raise error.__context__ or error from None

    def restore(self) -> int:
        """The number of steps already done."""
        if not self.path.exists():
            return 0
        state = read_pickled(self.path)
        changed = [name for name, value in self.run.items() if state["run"].get(name) != value]
        if changed:
            raise GlassError(
                f"{self.path.parent} holds an unfinished run with another {', '.join(changed)}: "
                "repeat its command to resume it, or choose another --out"
            )
        self.learner.load_state_dict(state["learner"])
        for part, saved in zip(self.parts, state["parts"], strict=True):
            part.load_state_dict(saved)
        return int(state["step"])
