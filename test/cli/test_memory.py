import cv2
import numpy as np
import pytest
import torch

from glass_perception.cli.memory import naming_lack_of_memory
from glass_perception.errors import GlassError

PETABYTE = 2**50


@pytest.mark.parametrize(
    "allocate",
    [
        lambda: np.empty(PETABYTE, np.uint8),
        lambda: torch.empty(PETABYTE, dtype=torch.uint8),
        lambda: cv2.resize(np.zeros((1, 1), np.uint8), (2**25, 2**25)),
    ],
    ids=["numpy", "torch", "opencv"],
)
def test_each_librarys_lack_of_memory_is_named(allocate):
    with (
        pytest.raises(GlassError, match="out of memory: a remedy"),
        naming_lack_of_memory("a remedy"),
    ):
        allocate()


def test_other_errors_pass():
    with pytest.raises(RuntimeError, match="negative"), naming_lack_of_memory("a remedy"):
        torch.empty(-1)
