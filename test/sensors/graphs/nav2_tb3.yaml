# Nav2's TurtleBot 3 in Gazebo: nav2_minimal_tb3_sim on Jazzy, spawn_tb3.launch.py with
# robot_state_publisher (ros-navigation/nav2_minimal_turtlebot_simulation@b9d523a). No camera is
# bridged.
images: []
topics:
  /clock: rosgraph_msgs/msg/Clock
  /cmd_vel: geometry_msgs/msg/Twist
  /imu: sensor_msgs/msg/Imu
  /joint_states: sensor_msgs/msg/JointState
  /odom: nav_msgs/msg/Odometry
  /parameter_events: rcl_interfaces/msg/ParameterEvent
  /robot_description: std_msgs/msg/String
  /rosout: rcl_interfaces/msg/Log
  /scan: sensor_msgs/msg/LaserScan
  /tf: tf2_msgs/msg/TFMessage
  /tf_static: tf2_msgs/msg/TFMessage
frames:
  base_link: base_footprint
  base_scan: base_link
  imu_link: base_link
  camera_link: base_link
  camera_rgb_frame: camera_link
  camera_rgb_optical_frame: camera_rgb_frame
  camera_depth_frame: camera_link
  camera_depth_optical_frame: camera_depth_frame
moving_frames:
  base_footprint: odom
image_frames: {}
