"""The remembered strips, in the odometry frame."""

import numpy as np

from glass_perception.mapping.evidence import Evidence
from glass_perception.mapping.fusion import merge, sharpen
from glass_perception.mapping.lattice import cells_of
from glass_perception.mapping.retraction import weigh_misses
from glass_perception.mapping.strips import NO_STRIPS, Strips, join

CAPACITY = 24_000  # strips: 600 m of glass in 2.3 MB
ACTIVE = 3_000  # strips: 75 m of glass
SORT_EVERY = 1.0  # metres
DRIFT = 0.01  # of the distance driven
ODOMETER_STEP = 0.1  # metres; the jitter of a robot that stands still is not travel
MOST_CREDIT = 0.25  # seconds for one sighting, so that confirmation takes at least two
MISS_COST = 0.5  # of a sighting: glass that shows in a third of the frames is confirmed in the end
STEP_BACK = 0.5  # metres that bring the frame of a pane that fills the image into view, at least


class StripStore:
    """Only the nearest strips are worked on and published, which keeps a frame's cost flat."""

    def __init__(self) -> None:
        self.strips = self._shelved = NO_STRIPS
        self._odometer = self._sorted_at = 0.0
        self._milestone: complex | None = None
        self._panes_named = 0

    @property
    def everything(self) -> Strips:
        return join(self.strips, self._shelved)

    def travel(self, eye: complex, forget_after: float) -> None:
        """Odometry drifts, so old places grow less certain and are forgotten in the end."""
        step = 0.0 if self._milestone is None else abs(eye - self._milestone)
        if self._milestone is None or step >= ODOMETER_STEP:
            self._odometer, self._milestone = self._odometer + step, eye
        driven = self._odometer - self._sorted_at
        if driven < SORT_EVERY and len(self.strips) < 1.25 * ACTIVE:
            return
        self._sorted_at = self._odometer
        strips = join(_thinned(self.strips), self._shelved)
        strips["sigma"] += DRIFT * driven / 2
        fresh = np.flatnonzero(self._odometer - strips["odometer"] <= forget_after)
        cuts = [cut for cut in (ACTIVE, CAPACITY) if cut < len(fresh)]
        order = (
            fresh[np.argpartition(np.abs(strips["place"][fresh] - eye), cuts)] if cuts else fresh
        )
        # In their old order, neighbours stay together in memory.
        self.strips = strips.take(np.sort(order[:ACTIVE]))
        self._shelved = strips.take(order[ACTIVE:CAPACITY])

    def observe(self, seen: Strips, evidence: Evidence, seconds: float, good: bool) -> None:
        """Takes in a frame and the strips of its panes. Only a good one can retract glass."""
        view, credit = evidence.view, min(seconds, MOST_CREDIT)
        in_view = evidence.ahead(self.strips)
        old, elsewhere = self.strips.compress(in_view), self.strips.compress(~in_view)
        born = self._born(seen, evidence, credit)
        new, replaced, sighted, undecided = merge(old, born, view, supersede=good)

        old["doubt"][sighted] = -1
        unseen = old["confirmed"] & ~replaced & ~sighted
        if good and unseen.any():
            missed = old.compress(unseen)
            ranges = np.abs(missed["place"] - view.eye)
            recognised = np.isin(missed["pane"], new["pane"])
            absence = evidence.absence(missed)
            # A doubtful fit behind a strip may be the strip itself, if the mask reaches its foot.
            absence.glassless[undecided[unseen] & ~absence.footless] = False
            old["doubt"][unseen] = weigh_misses(missed, absence, ranges, recognised, seconds)

        strips = join(elsewhere, old.compress(~replaced))
        strips["credit"] -= MISS_COST * credit
        if good:
            sharpen(strips, new, view)
        kept = np.where(strips["confirmed"], strips["doubt"] < 1, strips["credit"] > 0)
        kept &= strips["bottom"] <= evidence.robot_height
        self.strips = join(strips.compress(kept), new)

    def _born(self, seen: Strips, evidence: Evidence, credit: float) -> Strips:
        new = seen.copy()
        new["sight"] = new["place"] - evidence.view.eye
        ranges = np.abs(new["sight"])
        new["pane"] += self._panes_named
        self._panes_named = int(new["pane"].max(initial=self._panes_named))
        new["sigma"] = np.maximum(new["sigma"], 0.005 + 0.005 * ranges)
        new["odometer"], new["credit"], new["doubt"] = self._odometer, credit, -1
        new["nearest"] = new["furthest"] = ranges + (0 if evidence.framed() else STEP_BACK)
        return new


def _thinned(strips: Strips) -> Strips:
    """Of the confirmed strips that have come to share a cell, keeps the one seen last."""
    confirmed = np.flatnonzero(strips["confirmed"])[::-1]
    latest_first = confirmed[np.argsort(-strips["odometer"][confirmed], kind="stable")]
    kept = ~strips["confirmed"]
    _, first = np.unique(cells_of(strips["place"][latest_first]), return_index=True)
    kept[latest_first[first]] = True
    return strips.compress(kept)
