# Two of Nav2's TurtleBot 3 in Gazebo: nav2_minimal_tb3_sim on Jazzy, spawn_tb3.launch.py with
# robot_state_publisher (ros-navigation/nav2_minimal_turtlebot_simulation@b9d523a). No camera is
# bridged. Each robot has these frames on its own TF topics.
images: []
topics:
  /clock: rosgraph_msgs/msg/Clock
  /parameter_events: rcl_interfaces/msg/ParameterEvent
  /robot1/cmd_vel: geometry_msgs/msg/Twist
  /robot1/imu: sensor_msgs/msg/Imu
  /robot1/joint_states: sensor_msgs/msg/JointState
  /robot1/odom: nav_msgs/msg/Odometry
  /robot1/robot_description: std_msgs/msg/String
  /robot1/scan: sensor_msgs/msg/LaserScan
  /robot1/tf: tf2_msgs/msg/TFMessage
  /robot1/tf_static: tf2_msgs/msg/TFMessage
  /robot2/cmd_vel: geometry_msgs/msg/Twist
  /robot2/imu: sensor_msgs/msg/Imu
  /robot2/joint_states: sensor_msgs/msg/JointState
  /robot2/odom: nav_msgs/msg/Odometry
  /robot2/robot_description: std_msgs/msg/String
  /robot2/scan: sensor_msgs/msg/LaserScan
  /robot2/tf: tf2_msgs/msg/TFMessage
  /robot2/tf_static: tf2_msgs/msg/TFMessage
  /rosout: rcl_interfaces/msg/Log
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
