"""Small edits to ONNX graphs."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import numpy_helper

from seg_ros.graph.contract import IR_VERSION


def copy_of(model: onnx.ModelProto) -> onnx.ModelProto:
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    return copy


def constants(model: onnx.ModelProto) -> dict[str, NDArray[Any]]:
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}


def opset_of(model: onnx.ModelProto) -> int:
    return max(
        (each.version for each in model.opset_import if each.domain in ("", "ai.onnx")), default=0
    )


def inputs_of(node: onnx.NodeProto) -> Iterator[str]:
    """A branch or a loop may read tensors that its node does not list."""
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from inputs_of(inner)


def rebuilt(
    model: onnx.ModelProto, nodes: Iterable[onnx.NodeProto], values: dict[str, NDArray[Any]]
) -> onnx.ModelProto:
    """`model` with other nodes and constants, less whatever no output depends on."""
    needed = {output.name for output in model.graph.output}
    kept = []
    for node in reversed(list(nodes)):
        if needed.intersection(node.output):
            kept.append(node)
            needed.update(inputs_of(node))
    graph = onnx.helper.make_graph(
        kept[::-1],
        model.graph.name,
        model.graph.input,
        model.graph.output,
        [numpy_helper.from_array(np.asarray(v), k) for k, v in values.items() if k in needed],
    )
    opsets = [onnx.helper.make_opsetid("", opset_of(model))]
    ir_version = max(onnx.helper.find_min_ir_version_for(opsets), IR_VERSION)
    return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=ir_version)


def strip_metadata(model: onnx.ModelProto) -> None:
    """Drop the exporter's notes: they hold paths from the machine that trained the model."""
    graph = model.graph
    del graph.value_info[:]
    items: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for item in items:
        del item.metadata_props[:]
        item.doc_string = ""
