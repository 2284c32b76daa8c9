# OAK-D Pro: depthai_ros_driver 2.10.3, camera.launch.py (luxonis/depthai-ros@b39899f). The launch
# file remaps only three of the rectifier's transports, which strands /image_rect/zstd.
images:
  - /oak/rgb/image_raw
  - /oak/stereo/image_raw
topics:
  /diagnostics: diagnostic_msgs/msg/DiagnosticArray
  /image_rect/zstd: sensor_msgs/msg/CompressedImage
  /joint_states: sensor_msgs/msg/JointState
  /oak/imu/data: sensor_msgs/msg/Imu
  /oak/nn/spatial_detections: vision_msgs/msg/Detection3DArray
  /oak/rgb/camera_info: sensor_msgs/msg/CameraInfo
  /oak/rgb/image_rect: sensor_msgs/msg/Image
  /oak/rgb/image_rect/compressed: sensor_msgs/msg/CompressedImage
  /oak/rgb/image_rect/compressedDepth: sensor_msgs/msg/CompressedImage
  /oak/rgb/image_rect/theora: theora_image_transport/msg/Packet
  /oak/stereo/camera_info: sensor_msgs/msg/CameraInfo
  /parameter_events: rcl_interfaces/msg/ParameterEvent
  /robot_description: std_msgs/msg/String
  /rosout: rcl_interfaces/msg/Log
  /tf: tf2_msgs/msg/TFMessage
  /tf_static: tf2_msgs/msg/TFMessage
frames:
  oak: oak-d-base-frame
  oak_model_origin: oak
  oak_rgb_camera_frame: oak
  oak_rgb_camera_optical_frame: oak_rgb_camera_frame
  oak_left_camera_frame: oak
  oak_left_camera_optical_frame: oak_left_camera_frame
  oak_right_camera_frame: oak
  oak_right_camera_optical_frame: oak_right_camera_frame
  oak_imu_frame: oak
moving_frames: {}
image_frames:
  /oak/rgb/image_raw: oak_rgb_camera_optical_frame
  /oak/rgb/image_rect: oak_rgb_camera_optical_frame
  /oak/stereo/image_raw: oak_rgb_camera_optical_frame
