"""From a glass mask and whatever ranges are known to flat panes in space."""

from dataclasses import replace

import numpy as np

from glass_perception.frame import Frame, Glazing, Pane, RangeSource, Segmentation
from glass_perception.geometry.evidence import Evidence, Sheet
from glass_perception.geometry.fitting import FEWEST_COLUMNS
from glass_perception.geometry.floor import Floor
from glass_perception.geometry.from_depth import DepthEvidence, has_depth
from glass_perception.geometry.from_floor import FloorEvidence
from glass_perception.geometry.from_model import ModelEvidence
from glass_perception.geometry.from_ranges import RangeEvidence
from glass_perception.geometry.gravity import find_down
from glass_perception.geometry.outline import cut_panes
from glass_perception.geometry.regions import REACH, Region, find_regions, mostly
from glass_perception.geometry.view import LevelView
from glass_perception.settings.panes import PaneSettings

SUNK = 0.9  # of the least nearness that the floor allows


def find_panes(frame: Frame, segmentation: Segmentation, settings: PaneSettings) -> Glazing:
    """The panes of a frame that has a camera, in its optical frame."""
    assert frame.camera is not None
    if not segmentation.mask.any():
        return Glazing((), np.full(segmentation.mask.shape, -1, np.int16))
    view = LevelView(frame.camera, find_down(frame), frame.body)
    floor = _floor(view, frame, settings)
    sources = _sources(view, frame, segmentation, floor)
    # Depth has a frame to go by, which outweighs a mask that spills onto a glossy floor.
    leaf_floor = None if has_depth(frame) else floor
    panes: list[Pane] = []
    labels = np.zeros(view.visible.shape, np.int16)
    for region in find_regions(view, segmentation.mask):
        sheets = _place(region, sources, settings)
        if leaf_floor:
            sheets = _with_leaves(region, sheets, leaf_floor, sources, settings)
        for sheet in sheets:
            for pane, columns in cut_panes(view, region, sheet, settings.max_range):
                panes.append(pane)
                labels[region.window][:, columns][sheet.cells[:, columns]] = len(panes)
    return Glazing(tuple(panes), view.to_image(labels) - 1)


def _sources(
    view: LevelView, frame: Frame, segmentation: Segmentation, floor: Floor | None
) -> list[Evidence]:
    """What the frame offers, the most trusted first."""
    sensors: list[DepthEvidence | RangeEvidence] = []
    if frame.depth is not None and has_depth(frame):
        sensors.append(DepthEvidence(view, frame.depth))
    if frame.ranges is not None:
        sensors.append(RangeEvidence(view, frame.ranges, floor))
    sources: list[Evidence] = [*sensors]
    if segmentation.unscaled_depth is not None:
        measured = [sensor.nearness for sensor in sensors]
        sources.append(
            ModelEvidence(view, segmentation.unscaled_depth, segmentation.mask, measured, floor)
        )
    if floor and not has_depth(frame):
        sources.append(FloorEvidence(floor))
    return sources


def _floor(view: LevelView, frame: Frame, settings: PaneSettings) -> Floor | None:
    if frame.base_from_camera is None:
        return None
    drop = float(frame.base_from_camera[2, 3]) + settings.floor_offset
    return Floor(view, frame.image, drop, settings) if drop > 0 else None


def _place(region: Region, sources: list[Evidence], settings: PaneSettings) -> list[Sheet]:
    """Each source places what it can. What none can place is bounded."""
    sheets: list[Sheet] = []
    for source in sources:
        placed, left = source.place(region)
        sheets += placed
        if np.count_nonzero(left) < FEWEST_COLUMNS:
            return sheets
        region = region.keeping(left)
    return sheets + [_bound(part, sources, settings) for part in region.parts() if _is_firm(part)]


def _is_firm(region: Region) -> bool:
    """A sliver of mask counts only if its foot shows, or each would be a stop at `blind_range`."""
    wide = np.ptp(np.flatnonzero(region.occupied)) + 1 >= 2 * REACH
    return bool(wide or np.count_nonzero(region.standing & region.foot_seen) >= FEWEST_COLUMNS)


def _with_leaves(
    region: Region,
    sheets: list[Sheet],
    floor: Floor,
    sources: list[Evidence],
    settings: PaneSettings,
) -> list[Sheet]:
    """Places anew the few columns of a sheet that would reach beneath the floor.

    They are nearer glass, such as an open leaf, that is too narrow to earn a bend in the fit.
    """
    furthest, sunk = floor.furthest(region), np.zeros_like(region.occupied)
    for sheet in sheets:
        columns = sheet.cells.any(axis=0)
        beneath = columns & (sheet.plane[::2] @ region.headings < SUNK * furthest)
        sunk |= beneath & (not mostly(beneath, columns))
    for part in region.keeping(sunk).parts():
        # A leaf's foot counts although it is as steep as a ragged side, and may leave the view.
        foot_seen = part.occupied & ~part.foot_cut_off
        leaf = replace(part, foot_seen=foot_seen, foot_cut_off=np.zeros_like(sunk))
        if placed := _place(leaf, sources, settings):
            sheets = [replace(each, cells=each.cells & ~leaf.occupied) for each in sheets] + placed
    return sheets


def _bound(region: Region, sources: list[Evidence], settings: PaneSettings) -> Sheet:
    """A sheet that faces the camera at the nearest distance that the evidence allows."""
    facing = region.headings[:, region.occupied].mean(axis=1)
    facing /= np.linalg.norm(facing)
    cosines = np.maximum(facing @ region.headings, 0.1)
    nearest, furthest = 0.0, 1 / settings.max_range
    for source in sources:
        near, far = (limit[limit > 0] / cosines[limit > 0] for limit in source.limits(region))
        nearest = nearest or (np.quantile(near, 0.9) if len(near) else 0.0)
        furthest = max(furthest, np.median(far) if len(far) else 0.0)
    nearest = max(nearest or 1 / settings.blind_range, furthest)
    plane = np.array([facing[0], 0, facing[1]]) * nearest
    return Sheet(plane, region.cells, RangeSource.BOUND, float(1 / furthest - 1 / nearest) / 2)
