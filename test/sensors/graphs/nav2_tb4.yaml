# Nav2's TurtleBot 4 in Gazebo: nav2_minimal_tb4_sim on Jazzy, spawn_tb4.launch.py with
# robot_state_publisher (ros-navigation/nav2_minimal_turtlebot_simulation@b9d523a).
images:
  - /rgbd_camera/depth_image
  - /rgbd_camera/image
topics:
  /clock: rosgraph_msgs/msg/Clock
  /cmd_vel: geometry_msgs/msg/Twist
  /imu: sensor_msgs/msg/Imu
  /joint_states: sensor_msgs/msg/JointState
  /odom: nav_msgs/msg/Odometry
  /parameter_events: rcl_interfaces/msg/ParameterEvent
  /rgbd_camera/camera_info: sensor_msgs/msg/CameraInfo
  /robot_description: std_msgs/msg/String
  /rosout: rcl_interfaces/msg/Log
  /scan: sensor_msgs/msg/LaserScan
  /tf: tf2_msgs/msg/TFMessage
  /tf_static: tf2_msgs/msg/TFMessage
frames:
  shell_link: base_link
  rplidar_link: shell_link
  oakd_camera_bracket: shell_link
  oakd_link: oakd_camera_bracket
  imu_link: base_link
  oakd_rgb_camera_frame: oakd_link
  oakd_rgb_camera_optical_frame: oakd_rgb_camera_frame
  oakd_left_camera_frame: oakd_link
  oakd_left_camera_optical_frame: oakd_left_camera_frame
  oakd_right_camera_frame: oakd_link
  oakd_right_camera_optical_frame: oakd_right_camera_frame
  oakd_imu_frame: oakd_link
  base_footprint: base_link
moving_frames:
  base_link: odom
image_frames:
  /rgbd_camera/depth_image: oakd_rgb_camera_optical_frame
  /rgbd_camera/image: oakd_rgb_camera_optical_frame
