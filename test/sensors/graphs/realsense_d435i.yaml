# RealSense D435i: realsense2_camera 4.58.2 (realsenseai/realsense-ros@775b167c), rs_launch.py. A
# D405 has the same graph from 4.57.4 on.
images:
  - /camera/camera/color/image_raw
  - /camera/camera/depth/image_rect_raw
topics:
  /camera/camera/color/camera_info: sensor_msgs/msg/CameraInfo
  /camera/camera/color/metadata: realsense2_camera_msgs/msg/Metadata
  /camera/camera/depth/camera_info: sensor_msgs/msg/CameraInfo
  /camera/camera/depth/metadata: realsense2_camera_msgs/msg/Metadata
  /camera/camera/extrinsics/depth_to_color: realsense2_camera_msgs/msg/Extrinsics
  /parameter_events: rcl_interfaces/msg/ParameterEvent
  /rosout: rcl_interfaces/msg/Log
  /tf_static: tf2_msgs/msg/TFMessage
frames:
  camera_depth_frame: camera_link
  camera_depth_optical_frame: camera_depth_frame
  camera_color_frame: camera_link
  camera_color_optical_frame: camera_color_frame
moving_frames: {}
image_frames:
  /camera/camera/color/image_raw: camera_color_optical_frame
  /camera/camera/depth/image_rect_raw: camera_depth_optical_frame
