"""The `torch` backend: the reference for our own networks, and for a GPU with no TensorRT."""

from typing import TYPE_CHECKING

from seg_ros.errors import BackendUnavailable
from seg_ros.graph.contract import Tensors
from seg_ros.imaging.frame import Size
from seg_ros.models.card import Precision
from seg_ros.models.folder import WEIGHTS_FILE, ModelFolder
from seg_ros.runtime.backend import Effort, choose_precision

if TYPE_CHECKING:
    from seg_ros.networks.registry import ImageNetwork


class TorchBackend:
    """Eager torch takes any size, so this is its own engine."""

    name = "torch"
    streams = 1

    @staticmethod
    def check(need_cuda: bool = False) -> None:
        try:
            import torch
        except ImportError as error:
            raise BackendUnavailable(f"{error}; install it with 'pip install torch'") from None
        if need_cuda and not torch.cuda.is_available():
            raise BackendUnavailable("this build of torch cannot use the GPU")

    def __init__(
        self,
        model: ModelFolder,
        precision: str,
        effort: Effort = Effort(),
        network: "ImageNetwork | None" = None,
    ) -> None:
        """`network` stands in for the folder's weights, so that training can validate."""
        import torch

        from seg_ros.networks.registry import build_network, read_weights

        if effort.threads:
            torch.set_num_threads(effort.threads)
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        if network is None:
            network = build_network(model.card.network, len(model.card.classes))
            path = model.path / WEIGHTS_FILE
            network.load_weights(read_weights(path), path)
            network.to(self._device).eval()
        self._network = network
        fast: list[Precision] = ["fp16", "bf16"] if self._device == "cuda" else []
        usable: list[Precision] = ["fp32", *(fast or ["bf16"])]
        self.precision = choose_precision(precision, self.name, model, usable, fast)

    def engine(self, size: Size) -> "TorchBackend":
        return self

    def run(self, inputs: Tensors) -> Tensors:
        import torch

        reduced = torch.float16 if self.precision == "fp16" else torch.bfloat16
        with torch.no_grad(), torch.autocast(self._device, reduced, self.precision != "fp32"):
            tensors = {k: torch.from_numpy(v.copy()).to(self._device) for k, v in inputs.items()}
            outputs = self._network(**tensors)
        return {name: each.float().contiguous().cpu().numpy() for name, each in outputs.items()}

    def close(self) -> None:
        """The weights belong to every size, and go with the backend."""
