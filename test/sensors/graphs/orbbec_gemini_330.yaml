# Orbbec Gemini 330 series: orbbec_camera 2.6.3, gemini_330_series.launch.py
# (orbbec/OrbbecSDK_ROS2@a7ccc5c4). /tf stays silent.
images:
  - /camera/color/image_raw
  - /camera/depth/image_raw
topics:
  /camera/color/camera_info: sensor_msgs/msg/CameraInfo
  /camera/color/metadata: orbbec_camera_msgs/msg/Metadata
  /camera/depth/camera_info: sensor_msgs/msg/CameraInfo
  /camera/depth/metadata: orbbec_camera_msgs/msg/Metadata
  /camera/depth/points: sensor_msgs/msg/PointCloud2
  /camera/depth_filter_status: std_msgs/msg/String
  /camera/device_status: orbbec_camera_msgs/msg/DeviceStatus
  /diagnostics: diagnostic_msgs/msg/DiagnosticArray
  /parameter_events: rcl_interfaces/msg/ParameterEvent
  /rosout: rcl_interfaces/msg/Log
  /tf: tf2_msgs/msg/TFMessage
  /tf_static: tf2_msgs/msg/TFMessage
frames:
  camera_depth_frame: camera_link
  camera_depth_optical_frame: camera_depth_frame
  camera_color_frame: camera_depth_frame
  camera_color_optical_frame: camera_color_frame
moving_frames: {}
image_frames:
  /camera/color/image_raw: camera_color_optical_frame
  /camera/depth/image_raw: camera_depth_optical_frame
