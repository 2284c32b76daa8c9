# Stretch 2: the stretch_driver (broadcast_odom_tf:=True, as for navigation), d435i_high_resolution
# and rplidar launch files (hello-robot/stretch_ros2@b77baa1, hello-robot/stretch_urdf@c8c6e27).
images:
  - /camera/aligned_depth_to_color/image_raw
  - /camera/color/image_raw
  - /camera/depth/image_rect_raw
topics:
  /battery: sensor_msgs/msg/BatteryState
  /camera/accel/imu_info: realsense2_camera_msgs/msg/IMUInfo
  /camera/accel/metadata: realsense2_camera_msgs/msg/Metadata
  /camera/accel/sample: sensor_msgs/msg/Imu
  /camera/accel/sample_corrected: sensor_msgs/msg/Imu
  /camera/aligned_depth_to_color/camera_info: sensor_msgs/msg/CameraInfo
  /camera/color/camera_info: sensor_msgs/msg/CameraInfo
  /camera/color/metadata: realsense2_camera_msgs/msg/Metadata
  /camera/depth/camera_info: sensor_msgs/msg/CameraInfo
  /camera/depth/color/points: sensor_msgs/msg/PointCloud2
  /camera/depth/metadata: realsense2_camera_msgs/msg/Metadata
  /camera/extrinsics/depth_to_accel: realsense2_camera_msgs/msg/Extrinsics
  /camera/extrinsics/depth_to_color: realsense2_camera_msgs/msg/Extrinsics
  /camera/extrinsics/depth_to_gyro: realsense2_camera_msgs/msg/Extrinsics
  /camera/gyro/imu_info: realsense2_camera_msgs/msg/IMUInfo
  /camera/gyro/metadata: realsense2_camera_msgs/msg/Metadata
  /camera/gyro/sample: sensor_msgs/msg/Imu
  /imu_mobile_base: sensor_msgs/msg/Imu
  /imu_wrist: sensor_msgs/msg/Imu
  /is_homed: std_msgs/msg/Bool
  /is_runstopped: std_msgs/msg/Bool
  /joint_limits: sensor_msgs/msg/JointState
  /joint_states: sensor_msgs/msg/JointState
  /magnetometer_mobile_base: sensor_msgs/msg/MagneticField
  /mode: std_msgs/msg/String
  /odom: nav_msgs/msg/Odometry
  /parameter_events: rcl_interfaces/msg/ParameterEvent
  /robot_description: std_msgs/msg/String
  /rosout: rcl_interfaces/msg/Log
  /scan: sensor_msgs/msg/LaserScan
  /scan_filtered: sensor_msgs/msg/LaserScan
  /stretch/cmd_vel: geometry_msgs/msg/Twist
  /stretch/joint_states: sensor_msgs/msg/JointState
  /tf: tf2_msgs/msg/TFMessage
  /tf_static: tf2_msgs/msg/TFMessage
  /tool: std_msgs/msg/String
frames:
  laser: base_link
  base_imu: base_link
  link_mast: base_link
  link_head: link_mast
  camera_bottom_screw_frame: link_head_tilt
  camera_link: camera_bottom_screw_frame
  camera_depth_frame: camera_link
  camera_depth_optical_frame: camera_depth_frame
  camera_color_frame: camera_link
  camera_color_optical_frame: camera_color_frame
  camera_accel_frame: camera_link
  camera_accel_optical_frame: camera_accel_frame
  camera_gyro_frame: camera_link
  camera_gyro_optical_frame: camera_gyro_frame
moving_frames:
  base_link: odom
  base_footprint: base_link
  link_head_pan: link_head
  link_head_tilt: link_head_pan
  link_lift: link_mast
  link_left_wheel: base_link
  link_right_wheel: base_link
image_frames:
  /camera/aligned_depth_to_color/image_raw: camera_color_optical_frame
  /camera/color/image_raw: camera_color_optical_frame
  /camera/depth/image_rect_raw: camera_depth_optical_frame
