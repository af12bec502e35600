"""Exact rewrites of operators that OpenVINO runs slowly. They need every shape to be known."""

import importlib
from typing import Any

import cv2
import numpy as np

MAX_SIDE = 1024  # past it, the matrices cost more than they save


def rewrite(model: Any) -> None:
    """OpenVINO has to be imported already."""
    ops, utils = (importlib.import_module(f"openvino.{name}") for name in ("opset13", "utils"))
    for node in model.get_ordered_ops():
        kind = node.get_type_name()
        if kind not in ("Interpolate", "Concat") or node.get_output_partial_shape(0).is_dynamic:
            continue
        if kind == "Interpolate" and _is_one_plane_enlarged(node):
            utils.replace_node(node, _by_matrices(ops, node))
        elif kind == "Concat" and _interleaves(node):
            utils.replace_node(node, _by_transposing(ops, node))


def _is_one_plane_enlarged(node: Any) -> bool:
    how, before, after = node.get_attributes(), node.get_input_shape(0), node.get_output_shape(0)
    plain = (how["mode"], how["coordinate_transformation_mode"]) == ("linear_onnx", "half_pixel")
    if not plain or len(after) != 4 or after[1] != 1 or not _is_float(node):
        return False
    return all(after[a] % before[a] == 0 and after[a] <= MAX_SIDE for a in (2, 3))


def _by_matrices(ops: Any, node: Any) -> Any:
    """Its own kernel is vectorised over channels, of which there is only one."""
    before, after = node.get_input_shape(0), node.get_output_shape(0)
    rows, columns = (
        ops.constant(cv2.resize(np.eye(before[a], dtype=np.float32), (before[a], after[a])))
        for a in (2, 3)
    )
    return ops.matmul(rows, ops.matmul(node.input_value(0), columns, False, True), False, False)


def _interleaves(node: Any) -> bool:
    shape = list(node.get_output_shape(0))
    is_last = node.get_attributes()["axis"] % len(shape) == len(shape) - 1
    return len(shape) > 3 and is_last and shape[-1] == len(node.inputs()) and _is_float(node)


def _by_transposing(ops: Any, node: Any) -> Any:
    """Along the last axis, it copies one number at a time."""
    rows = ops.concat([ops.reshape(value, [1, -1], False) for value in node.input_values()], 0)
    return ops.reshape(ops.transpose(rows, [1, 0]), list(node.get_output_shape(0)), False)


def _is_float(node: Any) -> bool:
    return bool(node.get_output_element_type(0).get_type_name() == "f32")
