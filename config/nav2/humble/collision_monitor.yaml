# Nav2 on Humble, where this monitor does not stop the robot for a silent source. See docs/nav2.md.
# For your own robot, copy the glass source, its place in observation_sources and source_timeout.
collision_monitor:
  ros__parameters:
    observation_sources: [scan, glass]
    glass:
      type: pointcloud
      topic: /glass/obstacles
      # The node has applied robot_height already, and the base frame need not be on the floor.
      min_height: -100.0
      max_height: 100.0
    # Older data of any source is ignored, so the last cloud must count until the robot stands.
    source_timeout: 5.0
    base_shift_correction: true  # moves those old points by the way driven since

    # nav2_bringup publishes cmd_vel itself. The base must listen to cmd_vel_safe instead.
    cmd_vel_in_topic: cmd_vel
    cmd_vel_out_topic: cmd_vel_safe

    # The rest is an ordinary robot with a laser scanner.
    use_sim_time: false  # Humble's launch files set this only where the key is present
    base_frame_id: base_link
    odom_frame_id: odom
    transform_tolerance: 0.2
    stop_pub_timeout: 2.0
    scan:
      type: scan
      topic: scan
    polygons: [approach]
    approach:
      type: polygon
      action_type: approach
      footprint_topic: /local_costmap/published_footprint
      time_before_collision: 1.2
      simulation_time_step: 0.1
      max_points: 5  # brakes for more than this many
