"""INT8 as Q/DQ pairs, added at load from the ranges that a model folder stores."""

from collections.abc import Iterable

import numpy as np
import onnx
from onnx.helper import make_node

from seg_ros.graph.contract import IMAGE, Tensors
from seg_ros.graph.editing import constants, copy_of, rebuilt
from seg_ros.graph.reference import Reference

Ranges = dict[str, tuple[float, float]]

MIN_CHANNELS = 8  # thinner convolutions gain nothing in INT8, and lose the most
CLIPPED_SHARE = 1e-5
NORMALISING = ("Cast", "Transpose", "Sub", "Mul", "Div")


def _activations(model: onnx.ModelProto) -> dict[str, str]:
    """For each convolution worth quantising, by output, the tensor to quantise before it."""
    weights = constants(model)
    producers = {output: node for node in model.graph.node for output in node.output}
    chosen = {}
    for node in model.graph.node:
        weight = weights.get(node.input[1]) if node.op_type == "Conv" else None
        if weight is None or weight.ndim != 4 or weight.dtype != np.float32:
            continue
        groups = next((each.i for each in node.attribute if each.name == "group"), 1)
        is_stem = weight.shape[1] == 3 and _is_the_image(node.input[0], producers)
        if len(weight) >= MIN_CHANNELS and (is_stem or weight.shape[1] * groups >= MIN_CHANNELS):
            source = node.input[0]
            # Quantising before a split lets the residual beside it share the INT8 tensor.
            while source in producers and producers[source].op_type in ("Split", "Slice"):
                source = producers[source].input[0]
            chosen[node.output[0]] = source
    return chosen


def _is_the_image(name: str, producers: dict[str, onnx.NodeProto]) -> bool:
    """Normalised or not. It came in 8 bits, so it loses next to nothing in INT8."""
    while name in producers and producers[name].op_type in NORMALISING:
        name = producers[name].input[0]
    return name == IMAGE


def calibrate(model: onnx.ModelProto, samples: Iterable[Tensors]) -> Ranges:
    """The range of each activation to quantise, less its rarest outliers."""
    inputs = {value.name for value in model.graph.input}
    names = sorted(set(_activations(model).values()) - inputs)
    probed = copy_of(model)
    probed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    reference = Reference(probed)
    seen: dict[str, list[tuple[float, float]]] = {}
    for feeds in samples:
        results = reference.run(feeds)
        for name in names:
            values = results[name]
            if values.shape[2:] != (1, 1):  # pooled vectors cost nothing as floats
                low, high = np.quantile(values, (CLIPPED_SHARE, 1 - CLIPPED_SHARE))
                seen.setdefault(name, []).append((low, high))
    ranges = {}
    for name, pairs in seen.items():
        lows, highs = np.transpose(pairs)
        low, high = float(np.quantile(lows, 0.1)), float(np.quantile(highs, 0.9))
        ranges[name] = min(low, 0.0), max(high, 1e-6)
    return ranges


def with_int8(
    model: onnx.ModelProto, ranges: Ranges, weight_bits: int = 8, signed: bool = False
) -> onnx.ModelProto:
    """Symmetric per-channel weights; activations unsigned where they are never negative.

    TensorRT takes only `signed` ones.
    """
    values, activations = constants(model), _activations(model)
    nodes = []
    for node in copy_of(model).graph.node:
        if activations.get(node.output[0]) in ranges:
            name, weight = f"{node.output[0]}_weight", values[node.input[1]]
            scale = np.maximum(np.abs(weight).max((1, 2, 3)), 1e-8) / (2 ** (weight_bits - 1) - 1)
            values[f"{name}_int8"] = np.round(weight / scale[:, None, None, None]).astype(np.int8)
            values[f"{name}_scale"] = scale.astype(np.float32)
            values[f"{name}_zero"] = np.zeros(len(weight), np.int8)
            inputs = [f"{name}_int8", f"{name}_scale", f"{name}_zero"]
            nodes.append(make_node("DequantizeLinear", inputs, [name], axis=0))
            node.input[1] = name
        nodes.append(node)
        for index, name in enumerate(node.output):
            if name in ranges:
                low, high = ranges[name]
                unsigned = low == 0 and not signed
                step = high / 255 if unsigned else max(high, -low) / 127
                values[f"{name}_scale"] = np.array(step, np.float32)
                values[f"{name}_zero"] = np.zeros((), np.uint8 if unsigned else np.int8)
                grid = [f"{name}_scale", f"{name}_zero"]
                node.output[index] = f"{name}_float"
                nodes.append(make_node("QuantizeLinear", [f"{name}_float", *grid], [f"{name}_q"]))
                nodes.append(make_node("DequantizeLinear", [f"{name}_q", *grid], [name]))
    return rebuilt(model, nodes, values)
