from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from support.sensor_messages import Driver

from glass_perception.camera import Camera
from glass_perception.errors import GlassError
from glass_perception.sensors.calibration import camera_from_info, read_camera

RAW = Camera(640, 480, 500.0, 510.0, 320.0, 240.0, (-0.1, 0.02, 1e-05, 0.0, 0.0))
FILE = """\
image_width: 640
image_height: 480
camera_matrix:
  rows: 3
  cols: 3
  data: [500, 0, 320, 0, 510., 240, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.1, 0.02, 1e-05, 0, 0]
projection_matrix:
  data: [450, 0, 322, 0, 0, 460, 238, 0, 0, 0, 1, 0]
"""
ECHOED = """\
height: 480
width: 640
distortion_model: plumb_bob
D: [-0.1, 0.02, 1.0e-05, 0.0, 0.0]
K: [500.0, 0.0, 320.0, 0.0, 510.0, 240.0, 0.0, 0.0, 1.0]
binning_x: 0
roi: {x_offset: 0, y_offset: 0, height: 0, width: 0, do_rectify: false}
---
"""
OPENCV = """\
%YAML:1.0
---
image_width: 640
image_height: 480
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 500., 0., 320., 0., 5.1000000000000000e+02,
       240., 0., 0., 1. ]
distortion_coefficients: !!opencv-matrix
   rows: 5
   cols: 1
   dt: d
   data: [ -1.0000000000000001e-01, 2.0000000000000000e-02, 1.0000000000000001e-05, 0., 0. ]
"""
driver = Driver()


def saved(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "camera.yaml"
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (FILE, "utf-8"),
        (FILE.replace("\n", "\r\n"), "utf-8-sig"),
        (FILE, "utf-16"),
        (FILE.replace("camera_matrix:", "camera_matrix: !!opencv-matrix"), "utf-8"),
        (FILE.replace("640", "'640'").replace("480", "480.0"), "utf-8"),
        (ECHOED, "utf-8"),
        (OPENCV, "utf-8"),
        (OPENCV.replace("\n", "\r\n"), "utf-8-sig"),
        (OPENCV.replace("---\n", ""), "utf-8"),
    ],
)
def test_a_file_is_read_however_it_was_saved(tmp_path, text, encoding):
    assert read_camera(saved(tmp_path, text, encoding)) == RAW


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("510.", "510,5", "camera_matrix needs 9 numbers, not 10"),
        ("0.02", "0,02", "distortion_coefficients needs 5 numbers, not 6"),
        ("[500,", "[0,", "not calibrated"),
        ("[500,", "[nan,", "not finite"),
        ("[500,", "[fx,", "camera_matrix must be a list of numbers"),
        ("0, 320, 0, 510., 240, 0, 0", "0, 0, 0, 510, 0, 320, 240", "row by row"),
        ("plumb_bob", "omni", "distortion_model must be one of"),
        ("image_height: 480\n", "", "image_height is missing"),
        ("480", "-480", "image_height must be a whole number"),
        ("  rows: 3", "\trows: 3", "line 4"),
        (FILE, "", "expected keys"),
        (FILE, "%YAML:1.0\n", "expected keys"),
        (FILE, OPENCV[:-9], "OpenCV cannot read it"),
        (FILE, OPENCV.replace("240.", "240,5"), "camera_matrix needs 9 numbers, not 10"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, old, new, cause):
    with pytest.raises(GlassError, match=f"camera.yaml.*{cause}"):
        read_camera(saved(tmp_path, FILE.replace(old, new)))


def saved_by_opencv(path, camera):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    storage.write("calibration_time", "Tue 05 Jan 2027 10:00:00")
    storage.write("image_width", camera.width)
    storage.write("image_height", camera.height)
    storage.write("fisheye_model", int(camera.fisheye))
    storage.write("camera_matrix", camera.matrix)
    storage.write("distortion_coefficients", np.array(camera.distortion)[:, None])
    storage.write("image_points", np.ones((3, 4, 2), np.float32))
    storage.release()
    return path


@pytest.mark.parametrize("suffix", ["yaml", "xml", "json"])
@pytest.mark.parametrize(
    "camera",
    [
        RAW,
        replace(RAW, distortion=(0.1,) * 8),
        replace(RAW, distortion=(0.1,) * 4, fisheye=True),
    ],
    ids=["plain", "rational", "fisheye"],
)
def test_a_file_that_opencv_saved_gives_the_same_camera(tmp_path, suffix, camera):
    assert read_camera(saved_by_opencv(tmp_path / f"camera.{suffix}", camera)) == camera


def test_rectified_images_use_the_projection_matrix(tmp_path):
    camera = read_camera(saved(tmp_path, FILE), rectified=True)
    assert camera == Camera(640, 480, 450.0, 460.0, 322.0, 238.0)


def test_a_driver_that_leaves_p_empty_is_still_calibrated():
    camera = camera_from_info(driver.info(RAW, p=np.zeros(12)), rectified=True)
    assert camera == replace(RAW, distortion=())


def test_ros_1_and_2_messages_agree():
    info = driver.info(RAW)
    old = SimpleNamespace(**{k.upper() if len(k) == 1 else k: v for k, v in vars(info).items()})
    assert camera_from_info(info) == camera_from_info(old) == RAW


def test_the_region_of_interest_and_binning_are_applied():
    roi = driver.make(
        "sensor_msgs/msg/RegionOfInterest", x_offset=100, y_offset=40, width=400, height=300
    )
    camera = camera_from_info(driver.info(RAW, roi=roi, binning_x=2, binning_y=2))
    assert camera == Camera(200, 150, 250.0, 255.0, 110.0, 100.0, RAW.distortion)


@pytest.mark.parametrize(
    ("model", "given", "kept", "fisheye"),
    [
        ("", [], (), False),
        ("equidistant", [0.0] * 5, (0.0,) * 4, True),
        ("rational_polynomial", [0.1] * 8 + [0.0] * 6, (0.1,) * 8, False),
        ("plumb_bob", [0.1] * 4, (0.1, 0.1, 0.1, 0.1, 0.0), False),
        ("plumb_bob", [0.1] * 5 + [0.0] * 3, (0.1,) * 5, False),
        ("plumb_bob", [1, 2, 3, 4, 5, 6, 7, 8], (1, 2, 3, 4, 5, 6, 7, 8), False),
        ("equidistant", [1, 2, 0, 0, 3, 4, 0, 0], (1, 2, 3, 4), True),
        ("equidistant", [1, 2, 3, 4, 0, 0, 0, 0], (1, 2, 3, 4), True),
    ],
)
def test_coefficients_are_fitted_to_their_model(model, given, kept, fisheye):
    camera = camera_from_info(driver.info(RAW, distortion_model=model, d=np.array(given)))
    assert (camera.distortion, camera.fisheye) == (kept, fisheye)


def test_a_note_above_opencvs_first_line_changes_nothing(tmp_path):
    lines = [
        "\ufeff# Kamera für die Tür",
        "",
        "%YAML:1.0",
        "image_width: 640",
        "image_height: 480",
        "camera_matrix: !!opencv-matrix",
        "   rows: 3",
        "   cols: 3",
        "   dt: d",
        "   data: [ 600., 0., 320., 0., 610., 240., 0., 0., 1. ]",
        "",
    ]
    (tmp_path / "camera.yml").write_bytes("\r\n".join(lines).encode())
    assert read_camera(tmp_path / "camera.yml") == Camera(640, 480, 600, 610, 320, 240)
