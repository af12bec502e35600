"""A new engine must agree with the ONNX reference before it is used or cached."""

import numpy as np
import onnx

from seg_ros.errors import SegRosError
from seg_ros.graph.contract import IMAGE, LOGITS
from seg_ros.graph.reference import reference_session
from seg_ros.imaging.frame import Logits, Size
from seg_ros.imaging.street import Street
from seg_ros.imaging.upsampling import Upsampler
from seg_ros.runtime.backend import Engine

MIN_AGREEMENT = 0.99
MAX_SHARE_OF_ONE_CLASS = 0.9


class WrongEngine(SegRosError):
    pass


def check_engine(engine: Engine, graph: onnx.ModelProto, size: Size) -> None:
    inputs = {IMAGE: Street().render(0, size)[0][None]}
    expected: Logits = reference_session(graph).run([LOGITS], inputs)[0][0]
    actual: Logits = engine.run(inputs)[LOGITS][0]
    if actual.shape != expected.shape or not np.isfinite(actual).all():
        raise WrongEngine("The new TensorRT engine gives NaN, infinity or the wrong shape.")

    winners = expected.argmax(0)
    if np.bincount(winners.ravel()).max() > MAX_SHARE_OF_ONE_CLASS * winners.size:
        # A model that knows no streets sees one class, which even a broken engine might match.
        # Taking away each class's average lead makes the others show.
        lead = expected.mean((1, 2), keepdims=True)
        expected, actual = expected - lead, actual - lead
    agreement = np.mean(Upsampler(expected, size).labels() == Upsampler(actual, size).labels())
    if agreement < MIN_AGREEMENT:
        raise WrongEngine(
            f"The new TensorRT engine agrees with the ONNX reference on only {agreement:.1%} "
            f"of pixels, and {MIN_AGREEMENT:.0%} are required."
        )
