"""Graphs are stored with FP16 kernels, at half the size, and are FP32 again once loaded."""

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from seg_ros.errors import SegRosError
from seg_ros.graph.contract import DEPTH, IMAGE, LOGITS
from seg_ros.graph.editing import constants, rebuilt
from seg_ros.models.folder import GRAPH_FILE, ModelFolder

PACKED = "_fp16"


def pack(model: onnx.ModelProto) -> bytes:
    values, casts = constants(model), []
    kernels = {node.input[1] for node in model.graph.node if node.op_type == "Conv"}
    for name in sorted(kernels & values.keys()):
        if np.abs(values[name]).max() < np.finfo(np.float16).max:
            values[name + PACKED] = values.pop(name).astype(np.float16)
            to_float = onnx.TensorProto.FLOAT
            casts.append(onnx.helper.make_node("Cast", [name + PACKED], [name], to=to_float))
    return bytes(rebuilt(model, [*casts, *model.graph.node], values).SerializeToString())


def load_graph(folder: ModelFolder) -> onnx.ModelProto:
    path = folder.path / GRAPH_FILE
    try:
        model = onnx.load_model_from_string(folder.read(GRAPH_FILE))
        onnx.checker.check_model(model)
    except (DecodeError, onnx.checker.ValidationError) as error:
        raise SegRosError(f"{path} is damaged: {str(error).splitlines()[0]}") from None
    logits = [output for output in model.graph.output if output.name == LOGITS]
    inputs = [IMAGE, DEPTH] if folder.card.uses_depth else [IMAGE]
    if not logits or [value.name for value in model.graph.input] != inputs:
        raise SegRosError(
            f"By its card, {path} needs the inputs {inputs} and an output '{LOGITS}'."
        )
    classes = logits[0].type.tensor_type.shape.dim[1].dim_value
    if classes != len(folder.card.classes):
        raise SegRosError(
            f"{path} gives {classes} classes, but its card lists {len(folder.card.classes)}."
        )

    values, nodes = constants(model), []
    for node in model.graph.node:
        if node.op_type == "Cast" and node.input[0].endswith(PACKED) and node.input[0] in values:
            values[node.output[0]] = values[node.input[0]].astype(np.float32)
        else:
            nodes.append(node)
    return rebuilt(model, nodes, values)
