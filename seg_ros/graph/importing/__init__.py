"""Giving any segmentation graph the contract of a model folder."""
