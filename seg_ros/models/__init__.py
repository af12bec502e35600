"""The model folder's format, and the shipped models."""
