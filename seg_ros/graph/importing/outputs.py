"""Which of a foreign graph's outputs is the segmentation, and how it becomes `logits`."""

from dataclasses import dataclass

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper

from seg_ros.errors import SegRosError, check_choice
from seg_ros.graph.building import Nodes
from seg_ros.graph.contract import LABELS, LOGITS, Tensors
from seg_ros.graph.importing.foreign import PREFIX
from seg_ros.imaging.frame import UNLABELLED, Size

USUAL_NAMES = ("logits", "out", "output")
ONLY_MOVE_VALUES = ("Identity", "Cast", "Transpose", "Reshape", "Squeeze", "Unsqueeze", "Resize")
SMALLEST_PROBABILITY = 1e-7


@dataclass(frozen=True)
class Output:
    name: str
    channel_axis: int | None  # None for N x H x W
    channels: int
    kind: str  # logits, probabilities or labels
    highest: float

    def __str__(self) -> str:
        return f"'{self.name.removeprefix(PREFIX)}', as {self.kind}"

    def fits(self, classes: int) -> bool:
        if self.kind == "labels":
            return self.highest < classes
        return classes == max(self.channels, 2)

    def deliver(self, graph: Nodes, producers: dict[str, onnx.NodeProto]) -> str:
        """Returns the contract's name for what it has become."""
        if self.kind == "labels":
            ids = graph.as_float(self.name)
            ids = graph.add("Squeeze", ids, [self.channel_axis]) if self.channel_axis else ids
            return graph.as_bytes(ids, LABELS)
        name, kind = self._earliest(producers)
        values = graph.as_float(name)
        if self.channel_axis == 3:
            values = graph.add("Transpose", values, perm=[0, 3, 1, 2])
        elif self.channel_axis is None:
            values = graph.add("Unsqueeze", values, [1])
        if self.channels == 1:  # the first class is whatever the second is not
            other = (
                graph.add("Sub", 1.0, values)
                if kind == "probabilities"
                else graph.add("Mul", values, 0.0)
            )
            values = graph.add("Concat", other, values, axis=1)
        if kind == "probabilities":
            values = graph.add("Log", graph.add("Max", values, SMALLEST_PROBABILITY))
        return graph.add("Identity", values, out=LOGITS)

    def _earliest(self, producers: dict[str, onnx.NodeProto]) -> tuple[str, str]:
        """Before a last softmax and a last plain upsampling, which are quicker left to us."""
        name, kind = self.name, self.kind
        node = producers.get(name)
        if node and node.op_type in ("Softmax", "LogSoftmax", "Sigmoid"):
            name, kind = node.input[0], "logits"
        node = producers.get(name)
        if node and node.op_type == "Resize" and kind == "logits" and self.channel_axis == 1:
            how = {each.name: helper.get_attribute_value(each) for each in node.attribute}
            centred = b"half_pixel" in how.get("coordinate_transformation_mode", b"half_pixel")
            if how.get("mode") == b"linear" and centred and not how.get("antialias"):
                name = node.input[0]
        return name, kind


def choose_output(
    results: Tensors, producers: dict[str, onnx.NodeProto], size: Size, classes: int, named: str
) -> Output:
    """`results` are the graph's outputs for a frame of `size`."""
    if named:
        check_choice("output", named, [name.removeprefix(PREFIX) for name in results])
        results = {PREFIX + named: results[PREFIX + named]}
    found = [
        output
        for name, values in results.items()
        for output in _readings(name, np.asarray(values), size, producers)
    ]
    if not found:
        shapes = (f"'{n.removeprefix(PREFIX)}' {np.shape(v)}" for n, v in results.items())
        raise SegRosError(
            f"This is not a segmentation model: for a {size} frame it gives {', '.join(shapes)}, "
            "and none of those is a map of the frame."
        )
    if not (fitting := [each for each in found if each.fits(classes)]):
        first = found[0]
        count = (
            f"{first.highest + 1:.0f} or more" if first.kind == "labels" else max(first.channels, 2)
        )
        hint = " List the background first." if count in (2, "2 or more") else ""
        raise SegRosError(f"The class list has {classes} names, but {first}, has {count}.{hint}")
    fitting = [each for each in fitting if each.kind != "labels"] or fitting
    fitting = [each for each in fitting if each.name.removeprefix(PREFIX) in USUAL_NAMES] or fitting
    if len(names := {each.name.removeprefix(PREFIX) for each in fitting}) > 1:
        raise SegRosError(
            f"Choose the segmentation with --output-name: {', '.join(sorted(names))}."
        )
    return fitting[0]


def _readings(
    name: str, values: NDArray[np.generic], size: Size, producers: dict[str, onnx.NodeProto]
) -> list[Output]:
    """Each way in which `values` can be a map of the frame."""
    if values.dtype.kind not in "fiub" or not values.size or values.shape[:1] != (1,):
        return []
    readings = []
    channel_axes: dict[int, list[int | None]] = {3: [None], 4: [1, 3]}
    for axis in channel_axes.get(values.ndim, []):
        rows, columns = (side for a, side in enumerate(values.shape) if a not in (0, axis))
        channels = values.shape[axis] if axis else 1
        # One side of the map may have been rounded, by a padded convolution.
        is_map = min(rows, columns) > 1 and abs(rows * size.width / size.height - columns) <= 2
        if is_map and (channels == 1 or values.dtype.kind == "f"):
            numbers = values.astype(np.float64)
            kind = _kind(numbers, axis, _maker(name, producers), values.dtype.kind)
            highest = numbers[numbers != UNLABELLED].max(initial=0)
            readings.append(Output(name, axis, channels, kind, highest))
    return readings


def _maker(name: str, producers: dict[str, onnx.NodeProto]) -> str:
    while name in producers and producers[name].op_type in ONLY_MOVE_VALUES:
        name = producers[name].input[0]
    return producers[name].op_type if name in producers else ""


def _kind(values: NDArray[np.float64], axis: int | None, maker: str, number_kind: str) -> str:
    if number_kind != "f" or maker in ("ArgMax", "Greater", "GreaterOrEqual", "Round"):
        return "labels"
    adds_up = axis and values.min() >= 0 and np.allclose(values.sum(axis), 1, atol=1e-2)
    return "probabilities" if maker in ("Softmax", "Sigmoid") or adds_up else "logits"
