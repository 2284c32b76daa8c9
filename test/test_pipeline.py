import numpy as np
import pytest
from rosbags.typesys import Stores, get_typestore
from scipy.spatial import cKDTree
from support.doorway import DOOR_DISTANCE, KnownMask, drawn_door, stood_before
from support.sensor_messages import points_of

from glass_perception.evaluation.top_view import nearest_glass
from glass_perception.frame import Frame
from glass_perception.messages.factory import bag_factory
from glass_perception.messages.outputs import output_message
from glass_perception.pipeline import Pipeline
from glass_perception.settings import Settings
from glass_perception.simulation.surfaces import planar_pose


def test_depth_and_cloud_hold_the_pane():
    result = Pipeline(segmenter=KnownMask()).process(Frame(*drawn_door()))
    assert result.depth[100, 160] == pytest.approx(DOOR_DISTANCE, abs=0.02)
    assert np.median(result.cloud["z"][result.cloud["glass"] > 0]) == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize("unknown", [np.nan, 0, np.inf])
def test_holes_in_a_pane_are_filled_whatever_stands_for_unknown(unknown):
    view = drawn_door()
    view.depth[60:150, 120:200] = unknown
    given = view.depth.copy()
    result = Pipeline(segmenter=KnownMask()).process(Frame(*view))
    assert result.depth[60:150, 120:200] == pytest.approx(DOOR_DISTANCE, abs=0.02)
    np.testing.assert_array_equal(view.depth, given)


def test_without_a_camera_there_are_images_only():
    image = drawn_door().image
    result = Pipeline(segmenter=KnownMask()).process(Frame(image))
    assert (result.depth, result.cloud, result.panes) == (None, None, ())
    changed = (result.overlay != image).any(axis=2)
    assert np.array_equal(changed, result.mask | result.boundary)


def test_the_clouds_are_the_same_at_a_northing_of_5400_km():
    make, clouds = bag_factory(get_typestore(Stores.ROS2_JAZZY)), []
    for origin in (planar_pose(0, 0, 0.3), planar_pose(4e5, 5.4e6, 0.3)):
        result = stood_before(drawn_door(), KnownMask(), origin)
        clouds.append(points_of(output_message(make, "obstacles", result)))
        assert nearest_glass(result) == pytest.approx(DOOR_DISTANCE, abs=0.03)
    assert len(clouds[0]) == len(clouds[1]) > 100
    assert cKDTree(clouds[1]).query(clouds[0])[0].max() < 0.001


def test_a_new_threshold_applies_to_the_next_frame():
    pipeline, frame = Pipeline(segmenter=KnownMask()), Frame(drawn_door().image)
    assert pipeline.process(frame).mask.any()
    pipeline.retune(Settings(threshold=0.9))
    assert not pipeline.process(frame).mask.any()
