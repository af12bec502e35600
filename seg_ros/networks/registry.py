"""Networks by name, and the wrapper that gives each the model folder's input."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from seg_ros.errors import SegRosError, check_choice
from seg_ros.models.card import NetworkSpec
from seg_ros.networks.dfe import Dfe
from seg_ros.networks.dscm import Dscm

NETWORKS: dict[str, Callable[..., nn.Module]] = {"dscm": Dscm, "dfe": Dfe}

MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)


class ImageNetwork(nn.Module):
    """The graph's contract in torch: uint8 RGB and perhaps depth in, named outputs out."""

    mean: Tensor
    gain: Tensor

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network
        self.size_multiple: int = network.size_multiple
        self.uses_depth: bool = network.uses_depth
        self.register_buffer("mean", 255 * torch.tensor(MEAN).view(1, 3, 1, 1), persistent=False)
        self.register_buffer("gain", 1 / torch.tensor(STD).view(1, 3, 1, 1) / 255, persistent=False)

    def forward(self, image: Tensor, depth: Tensor | None = None) -> dict[str, Tensor]:
        # TensorRT takes uint8 only as far as the first cast.
        colour = (image.float().permute(0, 3, 1, 2) - self.mean) * self.gain
        inputs = (colour, depth) if self.uses_depth else (colour,)
        return dict(self.network(*inputs))

    def stored_weights(self) -> bytes:
        """The weights as safetensors. Statistics stay FP32: a variance can overflow FP16."""
        parameters = dict(self.named_parameters())
        return save(
            {
                name: (value.half() if name in parameters else value).contiguous().cpu()
                for name, value in self.state_dict().items()
            }
        )

    def load_weights(self, path: Path) -> None:
        try:
            self.load_state_dict(load_file(path))
        except (OSError, SafetensorError, RuntimeError) as error:
            raise SegRosError(f"Cannot load the weights in {path}: {error}") from None


def build_network(spec: NetworkSpec, classes: int, pretrained: bool = False) -> ImageNetwork:
    """`pretrained` allows a download, which only the start of a training run needs."""
    check_choice("network", spec.name, NETWORKS)
    factory = NETWORKS[spec.name]
    accepted = list(inspect.signature(factory).parameters)[1:]
    for argument in spec.arguments:
        check_choice(f"{spec.name} argument", argument, accepted)
    offline = {"pretrained": False} if "pretrained" in accepted and not pretrained else {}
    try:
        network = ImageNetwork(factory(classes, **spec.arguments | offline))
    except (TypeError, ValueError) as error:
        raise SegRosError(f"Bad arguments for {spec.name}: {error}.") from None
    return network.to(memory_format=torch.channels_last)
