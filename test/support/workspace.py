"""The package as a user gets it: built by colcon and started by `ros2 launch`."""

import shutil
import subprocess
from functools import cache

import pytest
from support.reference import ROOT

DETECT = ("glass_perception", "detect.launch.py")


@cache
def launch_command(folder):
    """`ros2 launch`, in a workspace that is built in the folder once."""
    if not (shutil.which("colcon") and shutil.which("ros2")):
        pytest.skip("needs a ROS 2 install: colcon and ros2 launch have no wheels")
    workspace = folder / "workspace"
    workspace.mkdir()
    subprocess.run(
        ["colcon", "build", "--paths", ROOT], cwd=workspace, check=True, stdout=subprocess.DEVNULL
    )
    script = f'cd "{workspace}" && source install/local_setup.bash && exec ros2 launch "$@"'
    return ("bash", "-c", script, "bash")
