"""Running out of memory, which each library reports in its own way."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from glass_perception.errors import GlassError

# torch on a CPU and on a GPU, OpenCV, and C++ under either. None of them raises MemoryError.
SIGNS = "can't allocate memory|CUDA out of memory|Insufficient memory|std::bad_alloc"


@contextmanager
def naming_lack_of_memory(remedy: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, MemoryError) or re.search(SIGNS, str(error)):
            raise GlassError(f"out of memory: {remedy}") from error
        raise
