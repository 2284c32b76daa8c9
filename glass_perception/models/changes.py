"""Applying JSON values to a model's config."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a string"}


def changed(config: Any, changes: Mapping[str, Any]) -> Any:
    """Each value takes the type of the one that it replaces, or raises ValueError."""
    fields = asdict(config)
    if unknown := [name for name in changes if name not in fields]:
        raise ValueError(f"it has no field {unknown[0]!r}, only {', '.join(fields)}")
    return replace(config, **{name: _like(fields[name], changes[name], name) for name in changes})


def _like(example: Any, value: Any, name: str) -> Any:
    if isinstance(example, tuple):
        if not isinstance(value, list | tuple):
            raise ValueError(f"{name} must be a list like {list(example)}, not {json.dumps(value)}")
        return tuple(_like(example[0], each, f"each of {name}") for each in value)
    kind = type(example)
    with suppress(TypeError, ValueError, OverflowError):
        # 64.0 is 64, but neither "64" nor true is a number.
        if kind(value) == value and (kind is bool or not isinstance(value, bool)):
            return kind(value)
    raise ValueError(f"{name} must be {KINDS[kind]}, not {json.dumps(value)}")
