"""The entry point. Commands import the heavy libraries only when they run."""

import argparse
import logging
import sys
from collections.abc import Sequence

from glass_perception.cli import (
    bench,
    demo,
    detect,
    evaluate,
    export,
    models,
    render,
    replay,
    train,
)
from glass_perception.cli.memory import naming_lack_of_memory
from glass_perception.errors import GlassError

COMMANDS = {
    "demo": demo,
    "detect": detect,
    "replay": replay,
    "eval": evaluate,
    "train": train,
    "render": render,
    "bench": bench,
    "export": export,
    "models": models,
}
INTERRUPTED = 130


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="glass-perception", description="Finds glass in camera images and places it in space."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("glass_perception").setLevel(logging.INFO)
    try:
        with naming_lack_of_memory("allow more, or use smaller images, batches or models"):
            COMMANDS[options.command].run(options)
    except (GlassError, OSError) as error:
        print(f"glass-perception {options.command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0
