# Nav2 on Humble. See docs/nav2.md.
# For your own robot, copy glass_layer, its place in plugins and update_frequency.
global_costmap:
  global_costmap:
    ros__parameters:
      plugins: [static_layer, obstacle_layer, glass_layer, inflation_layer]
      glass_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        combination_method: 1  # the higher cost wins, so no other layer is erased
        # The node has applied robot_height already, and z = 0 need not be the floor.
        min_obstacle_height: -100.0
        max_obstacle_height: 100.0
        observation_sources: obstacles clearing
        obstacles:
          topic: /glass/obstacles
          data_type: PointCloud2
          marking: true
          clearing: false
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0  # the default of 0 drops every point
          obstacle_max_range: 5.0  # further off, drift would smear remembered panes
          expected_update_rate: 2.0  # seconds of silence after which Nav2 waits for the node
        clearing:
          topic: /glass/clearing
          data_type: PointCloud2
          marking: false
          clearing: true
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
          raytrace_max_range: 1000.0  # a pane can be forgotten from far away
      update_frequency: 2.0  # the usual 1.0 works, and shows each change up to 0.5 s later

      # The rest is an ordinary round robot with a laser scanner.
      use_sim_time: false  # Humble's launch files set this only where the key is present
      publish_frequency: 1.0
      always_send_full_costmap: true
      global_frame: map
      robot_base_frame: base_link
      robot_radius: 0.22
      resolution: 0.05
      track_unknown_space: true
      static_layer:
        plugin: nav2_costmap_2d::StaticLayer
      obstacle_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: scan
        scan:
          topic: /scan
          data_type: LaserScan
          marking: true
          clearing: true
          max_obstacle_height: 2.0
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        cost_scaling_factor: 3.0
        inflation_radius: 0.7
