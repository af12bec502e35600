"""A model folder that shows the network in training what to make of each crop."""

import math
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seg_ros.errors import SegRosError
from seg_ros.graph.contract import DEPTH, IMAGE, LOGITS
from seg_ros.imaging.frame import Frame, Size
from seg_ros.imaging.resize import round_size
from seg_ros.models.card import ModelCard
from seg_ros.models.folder import WEIGHTS_FILE, ModelFolder
from seg_ros.networks.image_network import ImageNetwork
from seg_ros.networks.network import HINTS
from seg_ros.networks.registry import load_network
from seg_ros.runtime.backends.interface import ThreadUse
from seg_ros.runtime.backends.selection import open_backend
from seg_ros.runtime.segmenter import Segmenter
from seg_ros.training.recipe import Recipe

CERTAIN = 10.0  # the logit of the class that a model with only labels chose


class Teacher(Protocol):
    """A trained model that labels the student's batches."""

    def __call__(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        """Logits in the student's order of classes, and perhaps deep features as hints."""


def check_classes(teacher: ModelFolder, class_names: list[str]) -> None:
    if differing := sorted({*teacher.card.class_names} ^ {*class_names}):
        raise SegRosError(
            f"The teacher {teacher.name} and the data set must have the same classes. "
            f"Only one of them has: {', '.join(differing)}."
        )


def open_teacher(
    folder: ModelFolder,
    network: ImageNetwork,
    student: ModelCard,
    recipe: Recipe,
    device: torch.device,
) -> Teacher:
    """If the recipe asks for hints, `network` gets the heads that guess them."""
    card, hints = folder.card, bool(recipe.teacher.hints)
    order = [card.class_names.index(name) for name in student.class_names]
    # It sees each crop at the scale that it was trained for.
    zoom = math.sqrt(math.prod(card.input_size) / math.prod(recipe.input_size))
    width, height = recipe.augmentation.crop
    size = round_size(zoom * width, zoom * height, card.size_multiple)
    if not (folder.path / WEIGHTS_FILE).is_file():
        if hints:
            raise SegRosError(f"{folder.name} has only its graph, so set teacher.hints=0.")
        return GraphTeacher(folder, order, size)
    if device.type == "cpu" and folder.has_int8 and not hints:  # several times as fast as torch
        return GraphTeacher(folder, order, size)
    teacher = TorchTeacher(folder, order, size, hints, device)
    if hints:
        blank = {IMAGE: torch.zeros(1, height, width, 3, dtype=torch.uint8, device=device)}
        network.add_hint_heads(blank, teacher(blank)[HINTS].shape[1])
    return teacher


class TorchTeacher:
    """A teacher whose weights run in torch, on the student's device."""

    def __init__(
        self, folder: ModelFolder, order: list[int], size: Size, hints: bool, device: torch.device
    ) -> None:
        self._network, self._size, self._hints = load_network(folder).to(device), size, hints
        self._network.requires_grad_(False)
        self._order = torch.tensor(order, device=device)

    @torch.no_grad()
    def __call__(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        shape = self._size[::-1]
        image = functional.interpolate(
            inputs[IMAGE].permute(0, 3, 1, 2).float(), shape, mode="bilinear"
        ).permute(0, 2, 3, 1)
        depth = inputs.get(DEPTH)
        if depth is not None:
            depth = functional.interpolate(depth[:, None], shape, mode="nearest-exact")[:, 0]
        with self._network.deep_features() as features:
            logits = self._network(image, depth)[LOGITS][:, self._order]
        if self._hints:
            return {LOGITS: logits, HINTS: features[-1]}
        return {LOGITS: logits}


class GraphTeacher:
    """A teacher whose graph runs on the CPU a crop at a time."""

    def __init__(self, folder: ModelFolder, order: list[int], size: Size) -> None:
        backend = open_backend(folder, "cpu", "auto", ThreadUse(torch.get_num_threads()))
        self._segmenter = Segmenter(folder, backend, None if folder.card.fixed_size else size)
        self._order = np.array(order)

    def __call__(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        images = inputs[IMAGE].cpu().numpy()
        depths = inputs[DEPTH].cpu().numpy() if DEPTH in inputs else [None] * len(images)
        logits = [self._logits(Frame(i, depth=d)) for i, d in zip(images, depths, strict=True)]
        return {LOGITS: torch.stack(logits).to(inputs[IMAGE].device)}

    def _logits(self, crop: Frame) -> Tensor:
        result = self._segmenter.segment(crop)
        if result.has_confidence:
            return torch.from_numpy(result.logits[self._order])
        return CERTAIN * torch.from_numpy(result.labels == self._order[:, None, None])
