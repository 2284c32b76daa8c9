# Gazebo: ros_gz_sim_demos on Jazzy, rgbd_camera_bridge.launch.py (gazebosim/ros_gz@739cb42). It
# bridges a plain camera too, and no TF.
images: []
topics:
  /camera/camera_info: sensor_msgs/msg/CameraInfo
  /camera/image: sensor_msgs/msg/Image
  /parameter_events: rcl_interfaces/msg/ParameterEvent
  /rgbd_camera/camera_info: sensor_msgs/msg/CameraInfo
  /rgbd_camera/depth_image: sensor_msgs/msg/Image
  /rgbd_camera/image: sensor_msgs/msg/Image
  /rgbd_camera/points: sensor_msgs/msg/PointCloud2
  /rosout: rcl_interfaces/msg/Log
frames: {}
moving_frames: {}
image_frames:
  /camera/image: camera/link/camera
  /rgbd_camera/depth_image: rgbd_camera/link/rgbd_camera
  /rgbd_camera/image: rgbd_camera/link/rgbd_camera
