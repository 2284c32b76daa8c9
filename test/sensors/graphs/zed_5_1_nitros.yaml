# ZED 2i: zed_wrapper 5.1.0, zed_camera.launch.py (stereolabs/zed-ros2-wrapper@458c725), built with
# Isaac ROS NITROS, which takes the place of image_transport.
images: []
topics:
  /clicked_point: geometry_msgs/msg/PointStamped
  /diagnostics: diagnostic_msgs/msg/DiagnosticArray
  /parameter_events: rcl_interfaces/msg/ParameterEvent
  /rosout: rcl_interfaces/msg/Log
  /tf: tf2_msgs/msg/TFMessage
  /tf_static: tf2_msgs/msg/TFMessage
  /zed/joint_states: sensor_msgs/msg/JointState
  /zed/zed_description: std_msgs/msg/String
  /zed/zed_node/depth/camera_info: sensor_msgs/msg/CameraInfo
  /zed/zed_node/depth/depth_registered: sensor_msgs/msg/Image
  /zed/zed_node/depth/depth_registered/camera_info: sensor_msgs/msg/CameraInfo
  /zed/zed_node/depth/depth_registered/nitros: negotiated_interfaces/msg/NegotiatedTopicsInfo
  /zed/zed_node/depth/depth_registered/nitros/_supported_types: negotiated_interfaces/msg/SupportedTypes
  /zed/zed_node/imu/data: sensor_msgs/msg/Imu
  /zed/zed_node/odom: nav_msgs/msg/Odometry
  /zed/zed_node/point_cloud/cloud_registered: sensor_msgs/msg/PointCloud2
  /zed/zed_node/pose: geometry_msgs/msg/PoseStamped
  /zed/zed_node/pose/status: zed_msgs/msg/PosTrackStatus
  /zed/zed_node/rgb/color/rect/camera_info: sensor_msgs/msg/CameraInfo
  /zed/zed_node/rgb/color/rect/image: sensor_msgs/msg/Image
  /zed/zed_node/rgb/color/rect/image/camera_info: sensor_msgs/msg/CameraInfo
  /zed/zed_node/rgb/color/rect/image/nitros: negotiated_interfaces/msg/NegotiatedTopicsInfo
  /zed/zed_node/rgb/color/rect/image/nitros/_supported_types: negotiated_interfaces/msg/SupportedTypes
  /zed/zed_node/status/health: zed_msgs/msg/HealthStatusStamped
  /zed/zed_node/status/heartbeat: zed_msgs/msg/Heartbeat
frames:
  zed_camera_center: zed_camera_link
  zed_left_camera_frame: zed_camera_center
  zed_left_camera_frame_optical: zed_left_camera_frame
  zed_right_camera_frame: zed_camera_center
  zed_right_camera_frame_optical: zed_right_camera_frame
moving_frames:
  odom: map
  zed_camera_link: odom
image_frames:
  /zed/zed_node/depth/depth_registered: zed_left_camera_frame_optical
  /zed/zed_node/rgb/color/rect/image: zed_left_camera_frame_optical
