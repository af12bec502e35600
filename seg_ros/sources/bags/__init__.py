"""ROS 1 and ROS 2 recordings, read and written with no ROS."""
