"""The work before and after a network, as graphs of their own for a GPU."""

import numpy as np
import onnx
from onnx import TensorProto

from seg_ros.graph.building import Nodes
from seg_ros.graph.contract import CONFIDENCE, FRAME, IMAGE, LABELS, LOGITS, MAGNITUDE
from seg_ros.imaging.frame import Size
from seg_ros.imaging.resize import box_for
from seg_ros.models.grouping import SMALLEST_SUM, Grouping

BYTES, FLOATS = TensorProto.UINT8, TensorProto.FLOAT


def shrinking(frame: Size, network: Size) -> onnx.ModelProto:
    """`resize_frame`, from `frame` to `image`."""
    graph, box = Nodes("shrink"), box_for(frame, network)
    pixels = graph.add("Transpose", graph.as_float(FRAME), perm=[0, 3, 1, 2])
    bottom, right = -frame.height % box.height, -frame.width % box.width
    if bottom or right:
        pixels = graph.add("Pad", pixels, [0, 0, 0, 0, 0, 0, bottom, right], mode="edge")
    if box != (1, 1):
        pixels = graph.add("AveragePool", pixels, kernel_shape=box[::-1], strides=box[::-1])
    if bottom or right:
        # The last box reaches past the frame, so the result does too, and is cut back.
        scales = np.array([1, 1, *(np.multiply(network, box) / frame)[::-1]]) * (1 + 1e-6)
        pixels = graph.add("Resize", pixels, "", [1, 1, *scales[2:]], mode="linear")
        pixels = graph.add("Slice", pixels, [0, 0], network[::-1], [2, 3])
    else:
        pixels = graph.add("Resize", pixels, "", "", [1, 3, *network[::-1]], mode="linear")
    graph.as_bytes(graph.add("Transpose", pixels, perm=[0, 2, 3, 1]), IMAGE)
    return graph.model(
        {FRAME: (BYTES, (1, *frame[::-1], 3))}, {IMAGE: (BYTES, (1, *network[::-1], 3))}
    )


def labelling(shape: tuple[int, ...], grouping: Grouping, output: Size) -> onnx.ModelProto:
    """`reference_upsample`, from `logits` of that shape to `labels` and `confidence`."""
    graph, logits, classes = Nodes("label"), LOGITS, grouping.channels
    if grouping.merges:
        relative = graph.add("Exp", graph.add("Sub", logits, graph.add("ReduceMax", logits, [1])))
        sums = graph.add("Conv", relative, grouping.membership[..., None, None])
        logits = graph.add("Log", graph.add("Add", sums, SMALLEST_SUM))
    large = graph.add("Resize", logits, "", "", [1, classes, *output[::-1]], mode="linear")
    top = graph.add("ReduceMax", large, [1])
    # ArgMax would become a TopK, which is slow at this size.
    from_last = np.arange(classes, 0, -1, dtype=np.float32)[None, :, None, None]
    ranks = graph.add("Mul", graph.as_float(graph.add("GreaterOrEqual", large, top)), from_last)
    winner = graph.add("ReduceMax", ranks, [1], keepdims=0)
    graph.as_bytes(graph.add("Sub", float(classes), winner), LABELS)
    total = graph.add("ReduceSum", graph.add("Exp", graph.add("Sub", large, top)), [1], keepdims=0)
    graph.as_bytes(graph.add("Div", 255.0, total), CONFIDENCE)
    graph.add("ReduceMean", graph.add("Abs", LOGITS), out=MAGNITUDE)
    views = dict.fromkeys((LABELS, CONFIDENCE), (BYTES, (1, *output[::-1])))
    return graph.model({LOGITS: (FLOATS, shape)}, {**views, MAGNITUDE: (FLOATS, (1, 1, 1, 1))})
