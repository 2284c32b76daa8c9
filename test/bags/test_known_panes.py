import numpy as np
import pytest
from support.bags import DEPTH, IMAGE, INFO, START, recording, replayed
from support.doorway import DOOR_DISTANCE, drawn_door
from support.sensor_messages import Driver, ns, pose


def test_the_report_lists_a_door_that_the_robot_left_11_m_behind(tmp_path):
    entries, wall, driver = recording(8), drawn_door(glass=False), Driver()
    for step in range(1, 23):
        seconds = START + 2 + step / 2
        where = driver.at(seconds, "odom").tf("base_link", pose(x=-step / 2, yaw=np.pi))
        driver.at(seconds)
        messages = (
            where,
            driver.info(wall.camera),
            driver.depth(wall.depth),
            driver.colour(wall.image),
        )
        for topic, message in zip(("/tf", INFO, DEPTH, IMAGE), messages, strict=True):
            entries.append((topic, ns(seconds), message))
    report, _ = replayed(tmp_path, entries)
    [door] = report["panes"]
    assert report["driven_m"] == pytest.approx(11) and report["panes_frame"] == "odom"
    assert np.array(door["corners"])[:, 0] == pytest.approx(DOOR_DISTANCE, abs=0.05)
