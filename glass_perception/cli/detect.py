"""Find glass in image files and, given depth, fill the panes into it."""

import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from glass_perception.cli.memory import naming_lack_of_memory
from glass_perception.cli.options import (
    add_out,
    add_settings,
    positive,
    read_settings,
    require_extras,
)
from glass_perception.errors import GlassError
from glass_perception.settings import Settings
from glass_perception.settings.network import NetworkSettings
from glass_perception.settings.seeing import SeeingSettings

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("images", nargs="+", type=Path, metavar="IMAGE_OR_FOLDER")
    add_out(parser)
    add("--depth", type=Path, metavar="FILE_OR_FOLDER", help="Aligned depth, paired by stem.")
    add("--camera", type=Path, metavar="YAML", help="The camera's ROS calibration file.")
    add("--rectified", action="store_true", help="The images are rectified: use P, not K and D.")
    add(
        "--depth-scale",
        type=positive(float),
        metavar="METRES_PER_UNIT",
        help="Default: 0.001 for 16-bit depth, 1 for float.",
    )
    add("--show", action="store_true", help="Open each cloud in a viewer (needs open3d).")
    add("--max-range", type=float, help=dict(Settings.rules())["max_range"].doc)
    add_settings(parser, SeeingSettings)
    add_settings(parser, NetworkSettings)


def run(options: Namespace) -> None:
    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    from glass_perception.cli.result_files import result_paths, show_cloud, write_result
    from glass_perception.frame import Frame
    from glass_perception.pipeline import Pipeline
    from glass_perception.sensors.calibration import read_camera
    from glass_perception.sensors.files import read_depth, read_image
    from glass_perception.storage import refuse_existing

    settings = read_settings(options, Settings)
    if bool(options.depth) != bool(options.camera):
        raise GlassError("--depth and --camera go together")
    if (options.show or options.depth_scale or options.rectified) and not options.depth:
        raise GlassError("--show, --depth-scale and --rectified need --depth")
    if options.show:
        _require_display()
        require_extras("--show", "open3d")
    images = _files(options.images)
    depths = _depth_files(options.depth, images) if options.depth else {}
    camera = read_camera(options.camera, rectified=options.rectified) if options.camera else None
    outputs = {stem: result_paths(options.out, stem, bool(depths)) for stem in images}
    if not options.overwrite:
        refuse_existing(path for paths in outputs.values() for path in paths.values())
    options.out.mkdir(parents=True, exist_ok=True)

    pipeline = Pipeline(settings)

    def detect(stem: str) -> None:
        """A function, so that one image's arrays are freed before the next is read."""
        depth = read_depth(depths[stem], options.depth_scale) if depths else None
        write_result(
            pipeline.process(Frame(read_image(images[stem]), depth, camera)), outputs[stem]
        )

    failed = 0
    with logging_redirect_tqdm():
        for stem, path in tqdm(images.items(), unit="image", disable=len(images) == 1 or None):
            try:
                with naming_lack_of_memory("shrink this image, or allow more"):
                    detect(stem)
            except GlassError as error:
                log.error("%s: %s", path.name, error)
                failed += 1
                continue
            if options.show:
                show_cloud(outputs[stem]["cloud"])
    if failed:
        raise GlassError(f"{failed} of {len(images)} images gave no result")
    log.info("%s: results are in %s", pipeline.segmenter.description, options.out)


def _require_display() -> None:
    """Without one, open3d would wait for ever on a window that nobody can close."""
    if sys.platform == "linux" and not (os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")):
        raise GlassError("--show needs a display: leave it out, and view the .ply files elsewhere")


def _files(paths: list[Path]) -> dict[str, Path]:
    from glass_perception.sensors.files import by_stem, image_files

    found = []
    for path in paths:
        if not path.exists():
            raise GlassError(f"there is no file or folder {path}")
        inside = image_files(path) if path.is_dir() else [path]
        if not inside:
            raise GlassError(f"{path} holds no images")
        found += inside
    return by_stem(found)


def _depth_files(depth: Path, images: dict[str, Path]) -> dict[str, Path]:
    if depth.is_file() and len(images) == 1:
        return dict.fromkeys(images, depth)
    depths = _files([depth])
    missing = [path.name for stem, path in images.items() if stem not in depths]
    if missing:
        raise GlassError(
            f"{depth} has no depth of the same stem for {len(missing)} of the images: "
            + ", ".join(missing[:5])
        )
    return depths
