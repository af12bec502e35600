"""The order in which one command trains its teachers and its networks."""
