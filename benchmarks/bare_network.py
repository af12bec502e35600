"""The network alone on stock engines, to tell an engine's gain from this package's."""

import statistics
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from seg_ros import Segmenter
from seg_ros.graph.contract import IMAGE
from seg_ros.imaging.frame import Frame, Size
from seg_ros.imaging.room import room_lens
from seg_ros.runtime.eager import TorchBackend
from seg_ros.runtime.segmenter import network_inputs
from seg_ros.telemetry import import_onnxruntime, import_openvino


def median_ms(action: Callable[[], object], repeats: int = 30) -> float:
    times = []
    for _ in range(3 + repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[3:])


def time_without_ros(
    model: str, precision: str, graph: Path, size: Size, frame: Frame
) -> dict[str, float]:
    ours = Segmenter.load(model, precision=precision, input_size=size)
    inputs = network_inputs(frame, ours.model.card, size)
    floats = inputs | {IMAGE: inputs[IMAGE].transpose(0, 3, 1, 2).astype(np.float32, "C") / 64 - 2}
    times = {"Segmenter, frame to labels": median_ms(lambda: ours.segment(frame).labels)}
    if frame.depth is not None:
        result, lens = ours.segment(frame), room_lens(Size.of(frame.rgb))
        times["the cloud, from labels and depth"] = median_ms(lambda: result.points(lens))

    core = import_openvino().Core()
    stock = core.read_model(graph)
    stock.reshape({name: value.shape for name, value in floats.items()})
    request = core.compile_model(stock, "CPU").create_infer_request()
    times["stock OpenVINO, network only"] = median_ms(lambda: request.infer(floats))
    session = import_onnxruntime().InferenceSession(graph)
    times["ONNX Runtime, network only"] = median_ms(lambda: session.run(None, floats))
    if find_spec("torch"):
        eager = TorchBackend(ours.model, "fp32")
        times["eager torch, network only"] = median_ms(lambda: eager.run(inputs))
    return times
