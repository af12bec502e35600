"""Running a serialised engine."""

import weakref
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np

from seg_ros.graph.contract import Tensors
from seg_ros.runtime.tensorrt.api import TensorRt
from seg_ros.runtime.tensorrt.cuda import Buffer, Cuda, Stream

# TensorRT's own `nptype` needs NumPy names that differ between versions.
NUMPY_TYPES = {"UINT8": np.uint8, "FLOAT": np.float32}


class TensorRtEngine:
    """Allocates once. A frame is then one copy into pinned memory and one CUDA graph launch."""

    def __init__(self, library: TensorRt, cuda: Cuda, plan: bytes) -> None:
        trt, require = library.trt, library.require
        with ExitStack() as resources:
            # Held here alone, so that they are freed last, and in the order TensorRT demands.
            held = SimpleNamespace(runtime=trt.Runtime(library.logger))
            resources.callback(_release_newest_first, held)
            held.engine = require(held.runtime.deserialize_cuda_engine(plan), "load the engine")
            held.context = require(held.engine.create_execution_context(), "create a context")
            stream = Stream(cuda, resources)
            inputs: dict[str, Buffer] = {}
            outputs: dict[str, Buffer] = {}
            engine = held.engine
            for name in map(engine.get_tensor_name, range(engine.num_io_tensors)):
                dtype = NUMPY_TYPES[engine.get_tensor_dtype(name).name]
                buffer = Buffer(cuda, resources, tuple(engine.get_tensor_shape(name)), dtype)
                buffer.array[:] = 0
                require(held.context.set_tensor_address(name, buffer.device), f"bind '{name}'")
                is_input = engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT
                (inputs if is_input else outputs)[name] = buffer

            def enqueue() -> None:
                for buffer in inputs.values():
                    stream.upload(buffer)
                require(held.context.execute_async_v3(int(stream.handle)), "run the engine")
                for buffer in outputs.values():
                    stream.download(buffer)

            self._launch = stream.record(enqueue)
            self._stream, self._inputs, self._outputs = stream, inputs, outputs
            self._free = weakref.finalize(self, resources.pop_all().close)

    def run(self, inputs: Tensors) -> Tensors:
        for name, buffer in self._inputs.items():
            np.copyto(buffer.array, inputs[name])
        self._launch()
        self._stream.wait()
        return {name: buffer.array.copy() for name, buffer in self._outputs.items()}

    def close(self) -> None:
        self._free()


def _release_newest_first(objects: SimpleNamespace) -> None:
    while vars(objects):
        vars(objects).popitem()
