"""A new engine must agree with the ONNX reference before it is used or cached."""

import numpy as np
import onnx

from seg_ros.errors import SegRosError
from seg_ros.graph.contract import DEPTH, IMAGE, LOGITS
from seg_ros.graph.reference import reference_session
from seg_ros.imaging.frame import Logits, Size
from seg_ros.imaging.scenes import room_frame, street_frame
from seg_ros.imaging.upsampling import upsample_labels
from seg_ros.runtime.backend import Engine

MIN_AGREEMENT = 0.99
MAX_SHARE_OF_ONE_CLASS = 0.9


class WrongEngine(SegRosError):
    pass


def check_engine(engine: Engine, graph: onnx.ModelProto, size: Size) -> None:
    uses_depth = any(value.name == DEPTH for value in graph.graph.input)
    frame = (room_frame if uses_depth else street_frame)(0, 0, size)
    inputs = {IMAGE: frame.rgb[None]} | ({} if frame.depth is None else {DEPTH: frame.depth[None]})
    expected: Logits = reference_session(graph).run([LOGITS], inputs)[0][0]
    actual: Logits = engine.run(inputs)[LOGITS][0]
    if actual.shape != expected.shape or not np.isfinite(actual).all():
        raise WrongEngine("The new TensorRT engine gives NaN, infinity or the wrong shape.")

    winners = expected.argmax(0)
    if np.bincount(winners.ravel()).max() > MAX_SHARE_OF_ONE_CLASS * winners.size:
        # A model that knows no such scene sees one class, which even a broken engine might match.
        # Taking away each class's average lead makes the others show.
        lead = expected.mean((1, 2), keepdims=True)
        expected, actual = expected - lead, actual - lead
    agreement = np.mean(upsample_labels(expected, size) == upsample_labels(actual, size))
    if agreement < MIN_AGREEMENT:
        raise WrongEngine(
            f"The new TensorRT engine agrees with the ONNX reference on only {agreement:.1%} "
            f"of pixels, and {MIN_AGREEMENT:.0%} are required."
        )
