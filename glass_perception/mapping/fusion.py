"""Merges a frame's strips with remembered ones.

Errors of distance lie along the line of sight, so strips are paired by bearing. A new strip takes
over the history of the one that it replaces, which keeps them evenly spaced as a pane is refined.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import grey_closing, maximum_filter1d
from scipy.spatial import cKDTree

from glass_perception.arrays import Floats, Integers, Mask
from glass_perception.mapping.horizon import Horizon
from glass_perception.mapping.lattice import SPACING
from glass_perception.mapping.strips import Strips, is_bound
from glass_perception.mapping.viewpoint import Viewpoint, dot

CONFIRMED_AT = 0.45  # seconds of sightings
SAME_PLANE = 0.12  # metres, besides three standard deviations
SAME_FACING = np.cos(np.radians(10))
ADJOINING = 0.25  # metres
PARALLEL = np.cos(np.radians(45))
WORSE = 2.0  # times the standard deviation
VAGUE = 0.08  # metres of standard deviation
FACING_ERROR = 0.05  # radians, when a plane is continued beyond what was seen
SCREEN_RANGE = 1.5  # metres
BOUND_SLACK = 2.5  # a bound stands for known glass up to this far behind it
BOUND_OVERSHOOT = 0.5  # or this far before it, when the robot is nearer than any guess
BOUND_SPREAD = np.radians(10)  # a bound gives way to fitted glass this far to either side
# Views a moment apart share their errors, so averaging them gains only this much.
BEST_SIGMA = 0.6


class Merged(NamedTuple):
    new: Strips
    replaced: Mask  # old strips that are no longer needed
    sighted: Mask  # old strips that the frame shows as glass without placing them better
    undecided: Mask  # old strips in line with new ones that are not yet credible


def merge(old: Strips, new: Strips, view: Viewpoint, *, supersede: bool) -> Merged:
    """`new` carries the credit of its own sighting. Both are changed in place.

    Without `supersede`, a confirmed strip gives way only to one that is the same glass.
    """
    if not len(old) or not len(new):
        new["confirmed"] = new["credit"] >= CONFIRMED_AT
        return Merged(new, *np.zeros((3, len(old)), bool))
    apart, partner = cKDTree(_polar(new, view)).query(_polar(old, view))
    facing = new.take(partner)
    normal, ray = facing["normal"], old["place"] - view.eye
    behind = dot(old["place"] - facing["place"], normal)
    landing = ray * dot(facing["place"] - view.eye, normal) / np.maximum(dot(ray, normal), 1e-9)
    spacing = SPACING / np.maximum(np.abs(normal.real), np.abs(normal.imag))
    aligned = np.abs(view.eye + landing - facing["place"]) < 0.6 * spacing

    was_bound, now_bound = is_bound(old), is_bound(facing)
    known = aligned & old["confirmed"] & ~was_bound
    near_enough = np.abs(behind) < _gate(old, facing)
    # Up close a pane is fitted badly or only bounded, and what is remembered is the better guess.
    worse = known & (now_bound | (facing["sigma"] > np.maximum(WORSE * old["sigma"], VAGUE)))
    in_slack = (behind > -BOUND_OVERSHOOT) & (behind < BOUND_SLACK)
    explains = worse & in_slack & (now_bound | (behind < 2 * facing["sigma"]))
    # Strips that are nearer than the new ones have wide gaps between their rays.
    explained = _around(partner[explains], len(new), 1)
    explained |= _around(partner[explains & (behind < 0)], len(new), 4)
    explained &= is_bound(new) | (new["sigma"] > VAGUE)
    agrees = aligned & near_enough & ~was_bound & ~now_bound & ~worse

    # One frame may bring known glass nearer, but pushing it away or turning it must be confirmed.
    turned = np.abs(dot(old["normal"], normal)) < PARALLEL
    disputed = old["confirmed"] & ((behind < -SAME_PLANE) | (turned & ~was_bound))
    # Vague fits must not lend their credit to a sure but stray one.
    close = np.abs(behind) < SAME_PLANE + 3 * np.minimum(old["sigma"], facing["sigma"])
    same = ~disputed & ((agrees & close) | (aligned & was_bound & now_bound))
    # At a grazing angle a small correction slides far along the pane, and would leave a gap.
    needed = agrees & (np.abs(behind) < SAME_PLANE) & (_past_end(old, facing, new) > 0.6 * spacing)
    _inherit(new, old, np.flatnonzero(same), partner)

    # Up close a pane is fitted to what shows through it, so glass behind it waits until it is
    # retracted. From further off only vague fits wait, or a false mark would hide the real glass.
    screens = old["confirmed"] & ~was_bound & ~agrees & (behind < -SAME_PLANE)
    screens &= (np.abs(ray) < SCREEN_RANGE) | (worse & near_enough)
    sights = new["place"] - view.eye
    screened = Horizon(ray[screens], half_width=SPACING).towards(sights) < np.abs(sights)
    credible = new["credit"] >= CONFIRMED_AT
    new["confirmed"] |= credible & ~screened

    # Glass further off than a bound allows is other glass.
    could_be = was_bound & (near_enough | (behind > 0))
    improved = agrees | (could_be & (aligned | (~now_bound & (apart < BOUND_SPREAD))))
    improved &= supersede | ~old["confirmed"]
    replaced = (same | (improved & new["confirmed"][partner])) & ~needed
    adjoins = (np.abs(old["place"] - facing["place"]) < ADJOINING) & (np.abs(behind) < SAME_PLANE)
    _adopt(old, new.take(partner), adjoins & ~was_bound & ~now_bound & ~turned)
    return Merged(new.compress(~explained), replaced, explains, aligned & ~credible[partner])


def sharpen(strips: Strips, new: Strips, view: Viewpoint) -> None:
    """Moves vaguely placed strips beside newly fitted glass onto its plane, if that is surer."""
    fitted = new.compress(new["confirmed"])
    reach = np.abs(fitted["sight"]).max(initial=0) + BOUND_SLACK
    vague = np.flatnonzero((strips["sigma"] > VAGUE) & (np.abs(strips["place"] - view.eye) < reach))
    if not len(vague) or not len(fitted):
        return
    old = strips.take(vague)
    apart, nearest = cKDTree(_plan(fitted)).query(_plan(old), distance_upper_bound=BOUND_SLACK)
    guide = fitted.take(nearest, mode="clip")
    offset = (old["place"] - guide["place"]) / guide["normal"]  # behind it + i × beside it
    sigma = guide["sigma"] + FACING_ERROR * np.abs(offset.imag)
    better = np.isfinite(apart) & (sigma < old["sigma"]) & (is_bound(old) | ~is_bound(guide))
    better &= np.abs(offset.real) < _gate(old, guide)
    better &= np.abs(dot(old["normal"], guide["normal"])) > PARALLEL
    # The error lay along the line on which the strip was seen, and scaled its heights too.
    approach = dot(old["sight"], guide["normal"])
    better &= approach > np.abs(offset.real) / 2
    scale = 1 - offset.real / np.maximum(approach, 1e-6)
    better &= scale > 0
    guide["sight"], guide["sigma"] = old["sight"] * scale, sigma
    guide["place"] = old["place"] - old["sight"] + guide["sight"]
    for field in ("bottom", "top"):
        guide[field] = view.eye_height + (old[field] - view.eye_height) * scale
    for field in ("place", "sight", "bottom", "top", "sigma", "normal", "pane", "pane_normal"):
        strips[field][vague[better]] = guide[field][better]


def _adopt(old: Strips, neighbour: Strips, where: Mask) -> None:
    """A strip on a door's stile shows as glass only from afar, and must go when the door does."""
    neighbour["nearest"] = np.minimum(old["nearest"], neighbour["nearest"])
    for field in ("pane", "pane_normal", "nearest"):
        np.copyto(old[field], neighbour[field], where=where)


def _past_end(old: Strips, facing: Strips, new: Strips) -> Floats:
    """How far each old strip lies beyond the nearer end of the new pane that it faces."""
    first = np.searchsorted(new["pane"], facing["pane"])
    last = np.searchsorted(new["pane"], facing["pane"], side="right") - 1
    beside = ((old["place"] - new["place"][np.stack([first, last])]) / facing["normal"]).imag
    return np.asarray(np.maximum(beside.min(axis=0), -beside.max(axis=0)))


def _around(indices: Integers, count: int, reach: int) -> Mask:
    """These strips and `reach` neighbours to either side."""
    chosen = np.zeros(count, bool)
    chosen[indices] = True
    return np.asarray(maximum_filter1d(chosen, 2 * reach + 1))


def _gate(first: Strips, second: Strips) -> Floats:
    # An error lies along the line of sight, which is long beside a pane that was seen edge-on.
    sight = first["sight"]
    stretch = np.abs(dot(sight, second["normal"])) / np.maximum(dot(sight, first["normal"]), 1e-3)
    return np.asarray(SAME_PLANE + 3 * np.hypot(first["sigma"] * stretch, second["sigma"]))


def _plan(strips: Strips) -> Floats:
    return np.stack([strips["place"].real, strips["place"].imag], axis=1)


def _polar(strips: Strips, view: Viewpoint) -> Floats:
    """Coordinates in which range matters only between strips of nearly the same bearing."""
    offsets = (strips["place"] - view.eye) / view.heading
    return np.stack([np.angle(offsets), 0.02 * np.log(np.abs(offsets) + 1e-6)], axis=1)


def _inherit(new: Strips, old: Strips, matched: Integers, partner: Integers) -> None:
    if not len(matched):
        return
    matched = matched[np.lexsort((old["credit"][matched], old["confirmed"][matched]))][::-1]
    heirs, best = np.unique(partner[matched], return_index=True)
    # Glass that turns out to be further away has more strips than before: those between borrow.
    everyone = np.arange(len(new))
    closest = np.rint(np.interp(everyone, heirs, np.arange(len(heirs)))).astype(int)
    neighbour, bound = heirs[closest], is_bound(new)
    between = grey_closing(np.pad(neighbour == everyone, 2), 3)[2:-2]
    inherits = (new["pane"][neighbour] == new["pane"]) & (bound | between)
    parent = old.take(matched[best][closest])

    def take(field: str, value: Floats, where: Mask = inherits) -> None:
        np.copyto(new[field], value, where=where, casting="same_kind")

    trust = new["sigma"] ** 2 / (new["sigma"] ** 2 + parent["sigma"] ** 2) * ~bound
    offset = dot(parent["place"] - new["place"], new["normal"])
    take("place", new["place"] + trust * offset * new["normal"])
    least = np.minimum(parent["sigma"], BEST_SIGMA * new["sigma"])
    take("source", parent["source"], inherits & (trust > 0.9))
    take("sigma", np.maximum(new["sigma"] * np.sqrt(1 - trust), least))
    take("credit", np.minimum(new["credit"] + parent["credit"], 2 * CONFIRMED_AT))
    take("confirmed", parent["confirmed"])
    take("bottom", np.minimum(new["bottom"], parent["bottom"]))
    take("top", np.maximum(new["top"], parent["top"]))
    take("nearest", np.minimum(new["nearest"], parent["nearest"]))
    take("furthest", np.maximum(new["furthest"], parent["furthest"]))
    parallel = inherits & (np.abs(dot(new["normal"], parent["pane_normal"])) > SAME_FACING)
    names = new["pane"].copy()
    for name in np.unique(names[parallel]):
        members = np.flatnonzero(parallel & (names == name))
        for field in ("pane", "pane_normal"):
            take(field, parent[field][members[len(members) // 2]], names == name)
