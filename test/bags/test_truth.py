import numpy as np
import pytest
from PIL import Image
from support.bags import START, recording, replayed
from support.doorway import PANE, drawn_door
from support.sensor_messages import Driver, ns

from glass_perception.errors import GlassError
from glass_perception.evaluation.datasets import find_samples

HALF = np.zeros((240, 320), np.uint8)
HALF[PANE][:80] = 1


def masks(times, delay=0.0, pixels=HALF, encoding="mono8"):
    return [
        ("/labelled", ns(START + time + delay), Driver().at(START + time).raw(pixels, encoding))
        for time in times
    ]


@pytest.mark.parametrize("delay", [0, 60])
def test_masks_on_a_topic_are_matched_by_stamp_however_late(tmp_path, delay):
    entries = recording() + masks([0.1, 0.15, 0.2, 0.5], delay)
    scores = replayed(tmp_path, entries, masks="labelled")[0]["scores"]
    assert (scores["frames"], scores["iou"], scores["flicker"]) == (3, 0.5, 0)


def test_masks_are_matched_after_the_clock_jumps_back(tmp_path):
    lap = recording(3, rate=1) + masks([0, 1, 2])
    entries = lap + [(topic, log + ns(3), message) for topic, log, message in lap]
    assert replayed(tmp_path, entries, masks="/labelled")[0]["scores"]["frames"] == 6


def test_files_are_named_in_nanoseconds_or_seconds(tmp_path):
    for name in ("100000000000.png", "100.1.png", "100.200000_mask.png", "100.25.png"):
        Image.fromarray(HALF * 255).save(tmp_path / name)
    report, _ = replayed(tmp_path, recording(4), masks=str(tmp_path), min_iou=0.6, max_flicker=0)
    assert report["scores"]["frames"] == 3
    assert report["failed_checks"] == ["iou is 0.5000, below 0.6"]


def test_a_file_that_is_not_named_by_stamp_is_refused(tmp_path):
    Image.fromarray(HALF).save(tmp_path / "frame7.png")
    with pytest.raises(GlassError, match=r"frame7\.png is not named by its image's stamp"):
        replayed(tmp_path, recording(1), masks=str(tmp_path))


@pytest.mark.parametrize(
    ("pixels", "encoding", "cause"),
    [(HALF[::2], "mono8", "320×120"), (HALF.astype(np.uint16), "mono16", "16-bit")],
)
def test_masks_that_do_not_fit_fail_instead_of_passing(tmp_path, pixels, encoding, cause):
    entries = recording(1) + masks([0], 0, pixels, encoding)
    report, _ = replayed(tmp_path, entries, masks="/labelled")
    assert report["failed_checks"] and cause in report["notices"][0]["reason"]


def test_exported_frames_train_and_score_and_corrections_are_kept(tmp_path):
    export = tmp_path / "frames"
    _, results = replayed(tmp_path, recording(2), export=export)
    samples = find_samples([export], "train")
    image, glass, _ = samples[1].load()
    assert (image == results[1].frame.image).all() and (glass == results[1].mask).all()
    Image.fromarray(HALF * 255).save(samples[0].mask)
    report, _ = replayed(tmp_path, recording(2), export=export, masks=str(export), overwrite=True)
    assert report["scores"]["iou_per_frame"] == 0.75
    assert (samples[0].load().glass == HALF).all()


def simulated(number, count):
    """One of several recordings whose clocks all start alike, each with its door elsewhere."""
    view = drawn_door()
    return recording(count, view=view._replace(image=np.roll(view.image, 25 * number, axis=1)))


def test_bags_with_the_same_stamps_share_a_folder_and_each_keeps_its_corrections(tmp_path):
    export, counts = tmp_path / "frames", (3, 2, 1, 2)
    for number, count in enumerate(counts):
        replayed(tmp_path, simulated(number, count), export=export, overwrite=True)
    samples = find_samples([export], "train")
    assert len(samples) == sum(counts)
    for sample in samples:
        image, glass, _ = sample.load()
        assert (glass == (image[..., 2] > 240)).all()
        Image.fromarray(glass & (np.arange(240) < 120)[:, None]).save(sample.mask)
    corrected = {sample: sample.digest() for sample in samples}
    for number, count in reversed(list(enumerate(counts))):
        job = {"export": export, "masks": str(export), "overwrite": True}
        scores = replayed(tmp_path, simulated(number, count), **job)[0]["scores"]
        assert (scores["frames"], scores["iou"]) == (count, 0.5)
    assert {sample: sample.digest() for sample in find_samples([export], "train")} == corrected


def test_a_mask_scores_its_own_picture_even_if_retouched_and_no_other_bags(tmp_path):
    export = tmp_path / "frames"
    replayed(tmp_path, simulated(0, 1), export=export)
    (file,) = (export / "image").iterdir()
    assert file.name == "0000000100000000000.png"
    Image.fromarray(drawn_door().image + 9 * (drawn_door().image < 200).astype(np.uint8)).save(file)
    own, other = (
        replayed(tmp_path, simulated(number, 1), masks=str(export), overwrite=True)[0]["scores"]
        for number in (0, 1)
    )
    assert own["iou"] == 1 and other is None
