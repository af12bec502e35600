"""The backend's own logic. None of this shows that a real engine runs."""

import sys

import numpy as np
import pytest

pytest.importorskip("tensorrt_rtx")
import simulated_gpu

from seg_ros import Segmenter
from seg_ros.errors import SegRosError
from seg_ros.files import cache_folder
from seg_ros.imaging.frame import Size
from seg_ros.imaging.scenes import room_frame
from seg_ros.runtime.tensorrt import api, backend, cuda

if simulated_gpu.real.cudaGetDeviceCount()[0] == simulated_gpu.STATUS.cudaSuccess:
    pytest.skip("simulated addresses must not reach a real GPU", allow_module_level=True)

SIZE = "160x120"


@pytest.fixture
def trt(monkeypatch):
    trt = simulated_gpu.TensorRt(simulated_gpu.Runtime())
    monkeypatch.setitem(sys.modules, "tensorrt", trt)
    monkeypatch.setitem(sys.modules, "cuda.bindings.runtime", trt.gpu)
    return trt


@pytest.fixture
def label(street):
    def label(precision="auto", size=SIZE):
        segmenter = Segmenter.load(backend="tensorrt", precision=precision, input_size=size)
        try:
            return segmenter(street[0]).labels
        finally:
            segmenter.close()

    return label


def engines():
    return list(cache_folder("engines").glob("*.engine"))


def test_a_frame_is_one_graph_launch_and_gives_the_right_labels(trt, street):
    segmenter = Segmenter.load(input_size=SIZE)
    assert str(segmenter) == f"dscm_camvid on tensorrt in fp16 at {SIZE}"
    first = segmenter(street[0])
    trt.gpu.calls.clear()
    segmenter(street[0][::-1])
    assert trt.gpu.calls == ["cudaGraphLaunch", "cudaStreamSynchronize"]
    expected = Segmenter.load(backend="cpu", precision="fp32", input_size=SIZE)(street[0])
    assert np.mean(first.labels == expected.labels) > 0.995
    segmenter.close()
    assert not trt.gpu.alive


def test_depth_goes_in_and_the_gate_comes_out(trt):
    frame = room_frame(1, 2, Size(640, 480))
    segmenter = Segmenter.load("dfe_nyuv2", "tensorrt", "fp16")
    result, expected = (
        segmenter.segment(frame),
        Segmenter.load("dfe_nyuv2", "cpu", "fp32").segment(frame),
    )
    segmenter.close()
    assert np.mean(result.labels == expected.labels) > 0.995
    assert np.abs(result.gate.astype(int) - expected.gate).max() <= 2


def test_the_cache_is_keyed_on_everything_an_engine_depends_on(trt, label):
    label()
    label()
    assert len(trt.builds) == 1
    label(precision="fp32")
    label(size="128x96")
    trt.gpu.gpu_name = b"Thor"
    label()
    trt.__version__ = "11.4.1"
    label()
    assert len(trt.builds) == len(engines()) == 5


def test_a_damaged_or_rejected_engine_is_rebuilt(trt, label):
    expected = label()
    engines()[0].write_bytes(engines()[0].read_bytes()[:-1])
    assert np.array_equal(label(), expected)
    trt.loads = False
    assert np.array_equal(label(), expected)
    assert len(trt.builds) == 3


@pytest.mark.parametrize("wrong", [lambda x: np.roll(x, 1, 3), lambda x: x * np.nan, np.zeros_like])
def test_a_wrong_engine_is_neither_used_nor_cached(trt, label, wrong):
    trt.distort = lambda logits, fp16: wrong(logits)
    with pytest.raises(SegRosError, match="new TensorRT engine"):
        label()
    assert not engines()
    assert not trt.gpu.alive


def test_only_auto_falls_back_from_a_wrong_fp16_engine(trt, label, caplog):
    trt.distort = lambda logits, fp16: -logits if fp16 else logits
    with pytest.raises(SegRosError, match="agrees with the ONNX reference on only"):
        label("fp16")
    assert np.array_equal(label(), label("fp32"))
    assert "Using fp32" in caplog.text


def test_a_failed_capture_is_ended_and_frames_still_run(trt, label, caplog):
    expected = label()
    trt.captures = False
    assert np.array_equal(label(), expected)
    assert "without a CUDA graph" in caplog.text
    assert not trt.gpu.alive


@pytest.mark.parametrize("function", ["cudaMalloc", "cudaMemcpyAsync", "cudaGraphLaunch"])
def test_a_cuda_failure_is_named_and_leaks_nothing(trt, label, function):
    trt.gpu.failing.add(function)
    with pytest.raises(cuda.CudaError, match=f"{function} failed with cudaErrorUnknown"):
        label()
    assert not trt.gpu.alive


def test_without_a_driver_the_real_bindings_give_the_reason(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorrt", simulated_gpu.tensorrt_rtx)
    with pytest.raises(SegRosError, match="older than 10"):
        backend.open_libraries()
    monkeypatch.setattr(backend, "OLDEST_VERSION", api.TensorRt(sys.modules["tensorrt"]).version)
    with pytest.raises(
        SegRosError, match=r"no usable GPU.*Valid choices on this machine: auto.*cpu"
    ):
        Segmenter.load(backend="tensorrt")
