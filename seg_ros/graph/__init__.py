"""ONNX graphs, handled without torch."""
