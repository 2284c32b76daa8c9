import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.doorway import KnownMask, drawn_door

from glass_perception import Frame, Pipeline
from glass_perception.frame import Segmentation
from glass_perception.sensors.upright import quarter_turns, turned_back

LEVEL = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0.0]])


def mount(roll, pitch=0):
    pose = np.eye(4)
    pose[:3, :3] = LEVEL @ Rotation.from_euler("XZ", [-pitch, roll], degrees=True).as_matrix()
    return pose


class Watching(KnownMask):
    def __call__(self, image, threshold):
        self.image = image
        return super().__call__(image, threshold)


@pytest.mark.parametrize("pose", ["base_from_camera", "odom_from_camera"])
@pytest.mark.parametrize(("roll", "turns"), [(10, 0), (90, 1), (180, 2), (-78, 3), (-102, 3)])
def test_the_network_sees_the_image_upright_and_the_mask_fits_the_camera(pose, roll, turns):
    """A camera that is rolled clockwise, seen from behind, turns its image anticlockwise."""
    upright, network = drawn_door().image, Watching()
    taken = np.rot90(upright, turns)
    result = Pipeline(segmenter=network).process(Frame(taken, **{pose: mount(roll, pitch=20)}))
    assert np.array_equal(network.image, upright)
    assert np.array_equal(result.mask, taken[..., 2] > 240)
    assert result.confidence.shape == result.boundary.shape == result.mask.shape


def test_a_camera_that_looks_at_the_floor_is_not_turned():
    assert quarter_turns(-mount(roll=90, pitch=85)[2, :3]) == 0


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_the_points_of_a_network_turn_back_with_their_pixels(turns):
    def points(height, width):
        rows, columns = np.indices((height, width), np.float32)
        return np.dstack([columns - columns.mean(), rows - rows.mean(), np.ones_like(rows)])

    mask = np.rot90(np.zeros((4, 6), bool), turns)
    found = Segmentation(mask, mask.astype(np.uint8), mask, None, points(*mask.shape))
    assert turned_back(found, turns).unscaled_points == pytest.approx(points(4, 6))
