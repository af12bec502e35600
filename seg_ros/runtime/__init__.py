"""The Segmenter and its backends."""
