"""The real node against the real nav2_costmap_2d and collision monitor. See docs/nav2.md."""

import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
import yaml
from scipy.spatial import cKDTree
from support.nav2 import CONFIG, Camera, Costmap, Monitor, running_stack
from support.sensor_messages import pose

from glass_perception.simulation.drive import drive
from glass_perception.simulation.scenes import SPEED, STOP, Route, story_scene

Trigger = pytest.importorskip("std_srvs.srv").Trigger

SCENE, TIMES = story_scene(away=60)
RATE = 5
STEP = 1 / RATE
COSTMAPS = ("local_costmap", "global_costmap")
TOLERANCE = 0.09  # to the centre of a diagonal neighbour
FRAME = 0.15  # how much of a pane's ends is left out, because the scan marks what holds it
# Seconds from capture to cloud. A slow model also takes only one frame in that time.
MODELS = {"5 Hz": 0.0, "1 Hz": 1.0}


def door_glass():
    """Places 2.5 cm apart along the glass of the closed door."""
    places = []
    for pane in (each for each in SCENE.door.surfaces(0) if each.is_glass):
        edge, corner = pane.axes[:2, 0], pane.axes[:2, 2]
        width = np.linalg.norm(edge)
        places += [corner + edge * at / width for at in np.arange(FRAME, width - FRAME, 0.025)]
    return np.array(places)


def in_doorway(cells):
    return np.count_nonzero((abs(cells) < [0.5, SCENE.door.half_width - FRAME]).all(axis=1))


class Seen(NamedTuple):
    glass_lethal: float  # share of the door's glass
    in_doorway: int  # lethal cells
    lethal: int
    current: bool


def seen(costmap):
    cells, current = costmap.look()
    marked = cKDTree(cells).query(door_glass())[0] < TOLERANCE
    return Seen(marked.mean(), in_doorway(cells), len(cells), current)


def without_glass_layer(stack):
    shipped = yaml.safe_load((CONFIG / "local_costmap.yaml").read_text())
    section = shipped["local_costmap"]["local_costmap"]
    section["ros__parameters"]["glass_layer"]["enabled"] = False
    file = stack.folder / "control.yaml"
    file.write_text(yaml.safe_dump({"control": {"control": section}}))
    return Costmap(stack, "control", [file])


class Story:
    """One drive, with what each costmap held and the speed that was allowed at each event."""

    def __init__(self, stack, latency):
        self.latency, self.events, self.speeds = latency, {}, {}
        self._stack, self._moments = stack, drive(SCENE, rate=RATE)
        self._now = self._captured = next(self._moments)
        stack.move(self._now)
        self._camera = Camera(stack, SCENE.rig.base_from_camera)
        self.costmaps = {name: Costmap(stack, name, [CONFIG / f"{name}.yaml"]) for name in COSTMAPS}
        self.costmaps["control"] = without_glass_layer(stack)
        self._monitor = Monitor(stack, [CONFIG / "collision_monitor.yaml"])
        self._camera.show(self._now)

        self._play(TIMES["arrived"] - 1 - 1.2 / SPEED, "1.5 m")
        self._play(TIMES["arrived"], "0.3 m")
        self._play(TIMES["looked_away"] - 57)
        self._play(TIMES["looked_away"] - 2, hurried=True)
        self._play(TIMES["looked_away"], "turned away")
        self.events["cleared"] = {}
        for name, costmap in self.costmaps.items():
            costmap.wipe()
            self.events["cleared"][name] = seen(costmap)
        self._play(TIMES["opened"] - 0.7, "about to open")
        self.opening = []
        while self._now.time < TIMES["opened"] + 4:
            self._play(self._now.time + STEP, "open")
            since = self._now.time - TIMES["opened"]
            self.opening.append((since, self.events["open"], self.speeds["open"]))

        stack.kill("/glass")
        for seconds, event in ((2.2, "killed"), (3.2, "long dead")):
            later = self._now.frame.stamp_ns + round(seconds * 1e9)
            stack.move(replace(self._now, frame=replace(self._now.frame, stamp_ns=later)))
            self._record(event, monitor=event == "long dead")

    def _play(self, end, event=None, hurried=False):
        """Costmaps update by the wall clock, so whatever moves is played no faster than life."""
        while self._now.time < end - STEP / 2:
            due = time.monotonic() + STEP
            self._now = next(self._moments)
            self._stack.move(self._now)
            if self._now.time - self._captured.time > self.latency - STEP / 2:
                self._camera.show(self._captured if self.latency else self._now)
                self._captured = self._now
            if not hurried:
                time.sleep(max(0, due - time.monotonic()))
        if event:
            self._record(event)

    def _record(self, event, monitor=True):
        self.events[event] = {name: seen(costmap) for name, costmap in self.costmaps.items()}
        if monitor:
            self.speeds[event] = self._monitor.allowed(SPEED)


@pytest.fixture(scope="module", params=MODELS)
def story(request, tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("nav2")) as stack:
        return Story(stack, MODELS[request.param])


@pytest.mark.parametrize("costmap", COSTMAPS)
@pytest.mark.parametrize("event", ["1.5 m", "0.3 m", "turned away", "about to open"])
def test_the_pane_is_lethal(story, costmap, event):
    assert story.events[event][costmap].glass_lethal == 1


@pytest.mark.parametrize("costmap", COSTMAPS)
def test_the_pane_is_back_within_a_second_of_a_costmap_clear(story, costmap):
    assert story.events["cleared"][costmap].glass_lethal == 1
    assert 2 * story.costmaps[costmap].period <= 1  # the updates that it was given


@pytest.mark.parametrize("costmap", COSTMAPS)
def test_an_opened_door_is_soon_free(story, costmap, record_property):
    blocked = [since for since, events, _ in story.opening if events[costmap].in_doorway]
    # At worst, the cloud that frees it comes just after an update.
    free_after = max(blocked) + STEP + story.costmaps[costmap].period
    record_property("free_after", round(free_after, 1))
    # A slow model needs two frames to be sure, and a third period to deliver the second.
    assert free_after <= (4 if story.latency else 2)


def test_nothing_times_out_while_the_node_runs(story):
    assert all(events[name].current for _, events, _ in story.opening for name in COSTMAPS)
    assert [speed for _, _, speed in story.opening] == [SPEED] * len(story.opening)


def test_the_monitor_brakes_for_the_pane_and_lets_the_robot_leave(story, record_property):
    record_property("allowed_speed", round(story.speeds["0.3 m"], 2))
    assert story.speeds["1.5 m"] == story.speeds["turned away"] == SPEED
    assert story.speeds["0.3 m"] < SPEED / 2


def test_a_dead_node_stops_the_robot(story):
    assert not any(story.events["killed"][name].current for name in COSTMAPS)
    assert story.events["killed"]["control"].current
    assert story.speeds["long dead"] == 0


def test_without_the_glass_layer_the_pane_stays_free(story):
    for event, costmaps in story.events.items():
        assert costmaps["control"].glass_lethal == 0, event
        assert costmaps["control"].lethal > 20, "the scan marks the walls"


def test_a_jump_in_localisation_leaves_no_sidelight_in_an_open_doorway(tmp_path):
    door = replace(SCENE.door, timetable=((0, 1),))
    moments = list(drive(replace(SCENE, door=door, route=Route.starting(-3, 0).wait(4)), rate=RATE))
    with running_stack(tmp_path) as stack:
        stack.move(moments[0])
        camera = Camera(stack, SCENE.rig.base_from_camera)
        costmap = Costmap(stack, "global_costmap", [CONFIG / "global_costmap.yaml"])
        for lost, part in ((0.4, moments[: 2 * RATE]), (0.0, moments[2 * RATE :])):
            for moment in part:
                stack.move(moment, lost)
                camera.show(moment)
            cells, _ = costmap.look()
            assert cKDTree(cells).query([0, -door.half_width - 0.4])[0] < TOLERANCE
            assert in_doorway(cells) == 0


def test_one_cameras_rays_leave_the_other_cameras_glass(tmp_path):
    """The front camera sees the door, then the rear one; then the front node forgets it."""
    route = Route.starting(STOP - 1.6, 0).wait(2).turn(np.pi).wait(2)
    backwards = Route(route.stops + np.array([0, 0, 0, np.pi]))
    front, rear = (
        list(drive(replace(SCENE, route=way.wait(3)), rate=RATE, drift=0))
        for way in (route, backwards)
    )
    with running_stack(tmp_path) as stack:
        stack.move(front[0])
        mount = SCENE.rig.base_from_camera
        cameras = Camera(stack, mount, "/front"), Camera(stack, pose(yaw=np.pi) @ mount, "/rear")
        both = CONFIG / "two_cameras.yaml"
        costmaps = [Costmap(stack, name, [CONFIG / f"{name}.yaml", both]) for name in COSTMAPS]
        monitor = Monitor(stack, [CONFIG / "collision_monitor.yaml", both])

        def play(start, end):
            for views in list(zip(front, rear, strict=True))[RATE * start : RATE * end]:
                stack.move(views[0])
                for camera, view in zip(cameras, views, strict=True):
                    camera.show(view)
            return [seen(costmap).glass_lethal for costmap in costmaps]

        assert play(0, 2) == [1, 1]
        assert monitor.allowed(3.0) < 2
        assert play(2, 8) == [1, 1]
        stack.robot.call(Trigger, "/front/glass/clear")
        assert play(8, 10) == [1, 1]
        assert monitor.allowed(-3.0) > -2
        assert monitor.allowed(SPEED) == SPEED
