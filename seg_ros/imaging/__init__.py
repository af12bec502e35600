"""Pixels and geometry, with no knowledge of ROS or of networks."""
