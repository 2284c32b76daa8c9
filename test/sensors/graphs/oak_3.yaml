# OAK-D Pro: depthai_ros_driver 3.3.0, driver.launch.py (luxonis/depthai-ros-release@8d1efbaf). The
# device's calibration sets the chain of camera frames; left, right, rgb is assumed here.
images:
  - /oak/rgb/image_raw
  - /oak/stereo/image_raw
topics:
  /joint_states: sensor_msgs/msg/JointState
  /oak/imu/data: sensor_msgs/msg/Imu
  /oak/rgb/camera_info: sensor_msgs/msg/CameraInfo
  /oak/stereo/camera_info: sensor_msgs/msg/CameraInfo
  /parameter_events: rcl_interfaces/msg/ParameterEvent
  /robot_description: std_msgs/msg/String
  /rosout: rcl_interfaces/msg/Log
  /tf: tf2_msgs/msg/TFMessage
  /tf_static: tf2_msgs/msg/TFMessage
frames:
  oak: oak_parent_frame
  oak_rgb_camera_frame: oak
  oak_right_camera_frame: oak_rgb_camera_frame
  oak_left_camera_frame: oak_right_camera_frame
  oak_rgb_camera_optical_frame: oak_rgb_camera_frame
  oak_left_camera_optical_frame: oak_left_camera_frame
  oak_right_camera_optical_frame: oak_right_camera_frame
moving_frames: {}
image_frames:
  /oak/rgb/image_raw: oak_rgb_camera_optical_frame
  /oak/stereo/image_raw: oak_rgb_camera_optical_frame
