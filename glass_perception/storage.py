"""Writing files without losing what was there, and without leaving one cut short."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from glass_perception.errors import GlassError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Gives a path to write to, which becomes `path` only if the block finishes."""
    with drafts(path) as partial:
        partial.touch()
        usual_mode = partial.stat().st_mode
        yield partial
        partial.chmod(usual_mode)  # safetensors makes its files private to their owner
        with partial.open("rb") as written:
            os.fsync(written.fileno())


@contextmanager
def drafts(path: Path) -> Iterator[Path]:
    """Gives a namesake of `path` in a hidden folder, where a file or a folder can be made.

    If the block finishes, all in the hidden folder is moved beside `path`. An OSError in writing
    names `path`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    hidden = path.with_name(f".{uuid4().hex}")
    try:
        hidden.mkdir()
        yield hidden / path.name
        for written in list(hidden.iterdir()):
            written.replace(path.with_name(written.name))
    except OSError as error:
        if error.filename and hidden.name not in str(error.filename):
            raise
        raise _about(path, error) from error
    finally:
        shutil.rmtree(hidden, ignore_errors=True)


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Files that belong together: none is put in place until all are written."""
    with ExitStack() as unfinished:
        for path, content in contents.items():
            unfinished.enter_context(atomic(path)).write_bytes(content)


def write_array(path: Path, array: NDArray[Any]) -> None:
    content = BytesIO()  # NumPy's own writing does not say why it failed
    np.save(content, array)
    write_files({path: content.getvalue()})


def append(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("ab") as file:
            file.write(content)
    except OSError as error:
        raise _about(path, error) from error


def _about(path: Path, error: OSError) -> OSError:
    if error.errno is None:
        return OSError(f"cannot write {path}: {error}")
    return OSError(error.errno, error.strerror, str(path))


def refuse_existing(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.exists():
            raise GlassError(f"{path} exists: choose another --out, or pass --overwrite")
