"""A torch network as the ONNX graph that a model folder stores."""

import copy
import logging
import warnings

import onnx
import torch
from torch.export import Dim

from seg_ros.graph.contract import IMAGE, LOGITS, OPSET
from seg_ros.graph.editing import strip_metadata
from seg_ros.networks.registry import ImageNetwork


def export_graph(network: ImageNetwork) -> onnx.ModelProto:
    """An FP32 graph whose batch, height and width are dynamic."""
    multiple = network.size_multiple
    example = torch.zeros(2, 20 * multiple, 24 * multiple, 3, dtype=torch.uint8)
    sides = {0: Dim("batch"), 1: multiple * Dim("rows", min=2), 2: multiple * Dim("columns", min=2)}
    plain = copy.deepcopy(network).cpu().eval().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            plain,
            (example,),
            input_names=[IMAGE],
            output_names=[LOGITS],
            opset_version=OPSET,
            dynamic_shapes=(sides,),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    strip_metadata(model)
    return model
