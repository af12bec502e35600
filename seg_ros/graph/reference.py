"""ONNX Runtime in FP32: what a graph means, for checking and calibrating faster engines."""

from typing import Any

import onnx

from seg_ros.telemetry import import_onnxruntime


def reference_session(model: onnx.ModelProto) -> Any:
    runtime = import_onnxruntime()
    options = runtime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return runtime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
