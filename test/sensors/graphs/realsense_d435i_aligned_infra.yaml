# RealSense D435i: realsense2_camera 4.58.2 (realsenseai/realsense-ros@775b167c), rs_launch.py with
# align_depth.enable, enable_infra1 and enable_infra2. aligned_depth_to_infra1 stays silent.
images:
  - /camera/camera/aligned_depth_to_color/image_raw
  - /camera/camera/aligned_depth_to_infra1/image_raw
  - /camera/camera/color/image_raw
  - /camera/camera/depth/image_rect_raw
  - /camera/camera/infra1/image_rect_raw
  - /camera/camera/infra2/image_rect_raw
topics:
  /camera/camera/aligned_depth_to_color/camera_info: sensor_msgs/msg/CameraInfo
  /camera/camera/aligned_depth_to_infra1/camera_info: sensor_msgs/msg/CameraInfo
  /camera/camera/color/camera_info: sensor_msgs/msg/CameraInfo
  /camera/camera/color/metadata: realsense2_camera_msgs/msg/Metadata
  /camera/camera/depth/camera_info: sensor_msgs/msg/CameraInfo
  /camera/camera/depth/metadata: realsense2_camera_msgs/msg/Metadata
  /camera/camera/extrinsics/depth_to_color: realsense2_camera_msgs/msg/Extrinsics
  /camera/camera/extrinsics/depth_to_infra1: realsense2_camera_msgs/msg/Extrinsics
  /camera/camera/extrinsics/depth_to_infra2: realsense2_camera_msgs/msg/Extrinsics
  /camera/camera/infra1/camera_info: sensor_msgs/msg/CameraInfo
  /camera/camera/infra1/metadata: realsense2_camera_msgs/msg/Metadata
  /camera/camera/infra2/camera_info: sensor_msgs/msg/CameraInfo
  /camera/camera/infra2/metadata: realsense2_camera_msgs/msg/Metadata
  /parameter_events: rcl_interfaces/msg/ParameterEvent
  /rosout: rcl_interfaces/msg/Log
  /tf_static: tf2_msgs/msg/TFMessage
frames:
  camera_depth_frame: camera_link
  camera_depth_optical_frame: camera_depth_frame
  camera_color_frame: camera_link
  camera_color_optical_frame: camera_color_frame
  camera_infra1_frame: camera_link
  camera_infra1_optical_frame: camera_aligned_depth_to_infra1_frame
  camera_infra2_frame: camera_link
  camera_infra2_optical_frame: camera_infra2_frame
  camera_aligned_depth_to_infra1_frame: camera_link
moving_frames: {}
image_frames:
  /camera/camera/aligned_depth_to_color/image_raw: camera_color_optical_frame
  /camera/camera/color/image_raw: camera_color_optical_frame
  /camera/camera/depth/image_rect_raw: camera_depth_optical_frame
  /camera/camera/infra1/image_rect_raw: camera_infra1_optical_frame
  /camera/camera/infra2/image_rect_raw: camera_infra2_optical_frame
