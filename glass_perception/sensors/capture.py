"""The messages of one moment, and how they become a frame."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from glass_perception.arrays import Floats
from glass_perception.camera import Camera
from glass_perception.errors import GlassError
from glass_perception.frame import Frame
from glass_perception.sensors.calibration import camera_from_info
from glass_perception.sensors.images import decode_colour, decode_depth
from glass_perception.sensors.ranges import decode_ranges
from glass_perception.sensors.registration import register, resample
from glass_perception.sensors.topics import Role, is_rectified
from glass_perception.settings.inputs import InputSettings

_UPRIGHT = 0.8  # cosine; Gazebo stamps its images with the link's frame unless told otherwise

# What a frame can lack, and what follows from that.
_CONSEQUENCES = {
    "camera_info": "Glass is found but not placed",
    "depth": "No depth",
    "scan": "No range scan",
    "odom": "No odometry, so working frame by frame without memory",
    "base": "No base frame, so the floor's height is unknown",
}


@dataclass(eq=False)
class Capture:
    """An image with the messages and transforms that belong to it, none of them decoded yet."""

    settings: InputSettings
    topics: Mapping[Role, str]
    stamp_ns: int
    frame_id: str
    arrived_ns: int
    messages: dict[Role, Any]
    infos: dict[Role, list[Any]] = field(default_factory=dict)  # the first that fits is used
    odom_frame: str = ""
    odom_from_camera: Floats | None = None
    base_from_camera: Floats | None = None
    camera_from_depth: Floats | None = None  # None where the depth is aligned
    depth_motion: Floats | None = None  # from where the camera was for aligned depth, if elsewhere
    camera_from_scan: Floats | None = None
    # What the frame lacks, each with its cause and remedy. Complete after `decode`.
    notices: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def optional(self, part: str) -> Iterator[None]:
        """Turns a failure into a notice: the frame goes on without that part."""
        try:
            yield
        except GlassError as error:
            self.notices[part] = f"{_CONSEQUENCES[part]}: {error}"

    def decode(self) -> Frame:
        """Raises GlassError only if the colour image itself is unusable."""
        image = decode_colour(self.messages[Role.IMAGE])
        camera = depth = ranges = None
        with self.optional("camera_info"):
            if self.base_from_camera is not None and self.base_from_camera[2, 2] > _UPRIGHT:
                raise GlassError(
                    f"z of {self.frame_id} points up, as in a body frame; "
                    "set camera_frame to the optical frame"
                )
            kind = self.settings.image_kind
            rectified = is_rectified(self.topics[Role.IMAGE]) if kind == "auto" else kind != "raw"
            camera = self._camera(Role.CAMERA_INFO, image.shape, rectified)
        if camera and Role.DEPTH in self.messages:
            with self.optional("depth"):
                depth = self._depth(camera)
        if self.camera_from_scan is not None:
            with self.optional("scan"):
                ranges = decode_ranges(self.messages[Role.SCAN], self.camera_from_scan)
        if camera and depth is None and ranges is None and self.base_from_camera is None:
            self.notices["distance"] = (
                "Nothing tells how far glass is, so it is marked close by: "
                "give depth, a scan, or TF from the base frame"
            )
        return Frame(
            image=image,
            depth=depth,
            camera=camera,
            stamp_ns=self.stamp_ns,
            frame_id=self.frame_id,
            ranges=ranges,
            base_from_camera=self.base_from_camera,
            odom_from_camera=self.odom_from_camera,
            odom_frame=self.odom_frame,
        )

    def _camera(self, role: Role, shape: tuple[int, ...], rectified: bool) -> Camera:
        topic = self.topics.get(role, "any topic")
        if not self.infos.get(role):
            raise GlassError(f"no CameraInfo for these images came on {topic}; set {role.value}")

        def fitted(info: Any) -> Camera:
            camera = camera_from_info(info, rectified=rectified)
            if (camera.height, camera.width) != shape[:2]:
                raise GlassError(
                    f"{topic} describes {camera.width}×{camera.height} images, "
                    f"not {shape[1]}×{shape[0]}; calibrate at this resolution, or set {role.value}"
                )
            return camera

        *preferred, last = self.infos[role]
        for info in preferred:
            with suppress(GlassError):
                return fitted(info)
        return fitted(last)

    def _depth(self, camera: Camera) -> Floats:
        depth = decode_depth(self.messages[Role.DEPTH], self.settings.depth_scale)
        try:
            own = self._camera(Role.DEPTH_INFO, depth.shape, is_rectified(self.topics[Role.DEPTH]))
        except GlassError:
            if self.camera_from_depth is not None:
                raise
            own = None
        if own and self.camera_from_depth is not None:
            return register(depth, own, camera, self.camera_from_depth)
        depth = resample(depth, None if self.settings.depth_aligned else own, camera)
        if self.depth_motion is None:
            return depth
        return register(depth, camera, camera, self.depth_motion)
