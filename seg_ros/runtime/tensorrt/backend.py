"""Finds an engine in the cache, or builds and checks one."""

import hashlib
import importlib
import logging

from seg_ros.errors import BackendUnavailable
from seg_ros.graph.storage import load_graph
from seg_ros.graph.variants import at_size
from seg_ros.imaging.frame import Size
from seg_ros.models.folder import ModelFolder
from seg_ros.runtime.backend import Effort, choose_precision
from seg_ros.runtime.tensorrt.api import OLDEST_VERSION, TensorRt, TensorRtError
from seg_ros.runtime.tensorrt.cache import CachedPlan
from seg_ros.runtime.tensorrt.check import WrongEngine, check_engine
from seg_ros.runtime.tensorrt.cuda import Cuda, CudaError
from seg_ros.runtime.tensorrt.engine import TensorRtEngine

log = logging.getLogger(__name__)


def open_libraries() -> tuple[TensorRt, Cuda]:
    try:
        library = TensorRt(importlib.import_module("tensorrt"))
    except (ImportError, OSError) as error:
        raise BackendUnavailable(
            f"{error}; it comes with JetPack, and elsewhere with 'pip install tensorrt'"
        ) from None
    if library.version < OLDEST_VERSION:
        raise BackendUnavailable(f"TensorRT {library.trt.__version__} is older than 10.3")
    try:
        cuda = Cuda(importlib.import_module("cuda.bindings.runtime"))
        cuda.call("cudaGetDeviceCount")
    except ImportError as error:
        raise BackendUnavailable(
            f"{error}; install it with 'pip install cuda-bindings', at your CUDA's major version"
        ) from None
    except (CudaError, RuntimeError) as error:
        raise BackendUnavailable(f"CUDA finds no usable GPU ({error})") from None
    return library, cuda


class TensorRtBackend:
    name = "tensorrt"
    streams = 1

    @staticmethod
    def check() -> None:
        open_libraries()

    def __init__(self, model: ModelFolder, precision: str, effort: Effort = Effort()) -> None:
        self._library, self._cuda = open_libraries()
        self._automatic = precision == "auto"
        if self._automatic and "fp16" not in model.card.validation_miou:
            precision = "fp16"  # with no record to go by, the engine's own check decides
        self.precision = choose_precision(precision, self.name, model, ["fp32", "fp16"], ["fp16"])
        self._graph = load_graph(model)

    def engine(self, size: Size) -> TensorRtEngine:
        try:
            return self._cached_or_built(size)
        except WrongEngine as error:
            if not self._automatic or self.precision == "fp32":
                raise
            log.warning("%s Using fp32; ask for that precision to skip this attempt.", error)
            self.precision = "fp32"
            return self._cached_or_built(size)

    def _cached_or_built(self, size: Size) -> TensorRtEngine:
        graph = at_size(self._graph, size)
        cached = CachedPlan(
            {
                "graph": hashlib.sha256(graph.SerializeToString()).hexdigest(),  # and so its shapes
                "precision": self.precision,
                "tensorrt": self._library.trt.__version__,
                **self._cuda.identity(),
            }
        )
        with cached.locked():
            if plan := cached.read():
                try:
                    return TensorRtEngine(self._library, self._cuda, plan)
                except TensorRtError as error:
                    log.warning("Replacing the cached engine. %s.", error)
            log.info("Building the %s engine for %s, once. It takes minutes.", self.precision, size)
            plan = self._library.build(graph, fp16=self.precision == "fp16")
            engine = TensorRtEngine(self._library, self._cuda, plan)
            try:
                check_engine(engine, graph, size)
                cached.write(plan)
            except BaseException:
                engine.close()
                raise
            return engine
