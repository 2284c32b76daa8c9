# The glass node's parameters, at their defaults. Pass a copy as params_file.
# Those marked Live can be changed while the node is active.
/**:
  ros__parameters:
    # Driver whose topic names to expect. auto takes the only camera that is published. One of auto,
    # realsense, zed, oak, orbbec, gazebo.
    camera: "auto"

    # Colour topic, raw or compressed. Empty means the camera's.
    image: ""

    # Its CameraInfo topic. Empty means the one beside the image.
    camera_info: ""

    # Depth topic, raw or compressed, or none. Empty means the camera's, if it has one.
    depth: ""

    # The depth's CameraInfo topic. Empty means the one beside the depth.
    depth_camera_info: ""

    # LaserScan topic, a LiDAR's PointCloud2 topic, or none. Empty means the only LaserScan, if
    # there is one.
    scan: ""

    # Transform topic. Static transforms are read from this plus _static. Empty means the camera's
    # robot's.
    tf: ""

    # Continuous frame in which panes are remembered. auto finds it above the camera in TF. Empty
    # means no memory.
    odom_frame: "auto"

    # The robot's frame, with z up. auto finds it above the camera in TF. Empty means no robot.
    base_frame: "auto"

    # The colour camera's optical frame. Empty means the one in its headers.
    camera_frame: ""

    # Whether the colour image is raw (K and D apply) or rectified (P applies). auto means rectified
    # if the topic's name has the word rect. One of auto, raw, rectified.
    image_kind: "auto"

    # Take the depth as aligned to the colour image even though their frame ids differ.
    depth_aligned: false

    # Size of one unit of 16-bit depth (m). From 1e-05 to 0.1.
    depth_scale: 0.001

    # Largest difference between the stamps of colour and depth (s). From 0 to 1.
    max_skew: 0.1

    # Longest that an image waits for its depth and transforms (s). From 0 to 5.
    max_wait: 0.5

    # lite, lgnet-large, lgnet-base, lgnet-small or vggt-glass. Empty means the one that the weights
    # are for, or else lite.
    model: ""

    # Checkpoint file. Empty means the weights shipped for lite.
    weights: ""

    # Local folder holding the pretrained backbone. Empty means the Hugging Face hub.
    backbone: ""

    # auto, cpu, cuda or cuda:N. auto takes a GPU if there is one.
    device: "auto"

    # Number format of the network. auto takes the fastest that agrees with float32. One of auto,
    # float32, bfloat16, float16.
    precision: "auto"

    # Most CPU threads to compute on. 0 means half of the cores, but at least 2 and at most 8. From
    # 0 to 256.
    threads: 0

    # Probability above which a pixel is glass. From 0.01 to 0.99. Live.
    threshold: 0.5

    # Time with images too poor to find glass in, after which nothing is published (s). 0 means
    # never, for robots that must drive in the dark on remembered glass. From 0 to 3600. Live.
    blind_timeout: 1.0

    # Whatever stays at a smaller depth than this is the robot's own body (m). 0 means nothing. From
    # 0 to 2.
    body_range: 0.35

    # Image file, white where the camera sees the robot's own body and black elsewhere.
    body_mask: ""

    # Glass further away than this is not placed (m). From 0.5 to 50. Live.
    max_range: 8.0

    # Where glass is taken to be when nothing shows how near it is (m). From 0.1 to 5. Live.
    blind_range: 0.5

    # Height of the base frame's origin above the floor (m). From -3 to 3.
    floor_offset: 0.0

    # Tallest rail that may stand unseen between glass and floor, without range sensors (m). From 0
    # to 1. Live.
    max_rail_height: 0.2

    # How far the camera's pitch may be from its transform, without range sensors (degrees). From 0
    # to 10. Live.
    pitch_tolerance: 0.5

    # Height of the robot's top above the floor. Glass above it is no obstacle (m). From 0.1 to 5.
    robot_height: 1.5

    # Distance driven after which glass that was not seen again is forgotten (m). From 1 to 10000.
    # Live.
    forget_after: 30.0

    # Configure and activate at once. false leaves that to a lifecycle manager.
    autostart: true

    # Time without an image after which the diagnostics report an error (s). From 0.1 to 600. Live.
    camera_timeout: 2.0

    # Most frames to process in a second. 0 means as many as the computer can. From 0 to 1000. Live.
    max_rate: 0.0
