"""The network and the card that a recipe describes, ready to train."""

import torch

from seg_ros.datasets.dataset import Dataset
from seg_ros.errors import SegRosError
from seg_ros.models.card import ModelCard
from seg_ros.models.folder import ModelFolder, open_model
from seg_ros.models.ground import ground_among
from seg_ros.networks.class_centre import ClassCentre
from seg_ros.networks.image_network import ImageNetwork
from seg_ros.networks.parts.backbone import pretrained_encoders
from seg_ros.networks.registry import build_network
from seg_ros.training.fine_tuning import load_backbone, load_start_weights
from seg_ros.training.recipe import Recipe


def new_network(
    recipe: Recipe, data: Dataset, command: str, teacher: ModelFolder | None, download: bool
) -> tuple[ImageNetwork, ModelCard]:
    start = open_model(recipe.start_from) if recipe.start_from else None
    donor = open_model(recipe.backbone_from) if recipe.backbone_from else None
    torch.manual_seed(recipe.seed)
    network = build_network(recipe.network, len(data.classes), download and not (start or donor))
    if download and donor and len(pretrained_encoders(network)) > 1:
        # The donor has no weights for the second, such as the backbone for depth.
        network = build_network(recipe.network, len(data.classes), pretrained=True)
    _check_recipe_fits(recipe, network, data)
    chosen = recipe.ground_classes
    if start and start.card.class_names == data.class_names:
        chosen = chosen or start.card.ground_classes
    elif recipe.keep_start:
        raise SegRosError("keep_start needs a start_from model with the data set's classes.")
    ground = ground_among(data.class_names, chosen)
    if len(ground) == len(data.classes):
        raise SegRosError(
            f"Every class ({', '.join(ground)}) is ground, so the model would call everything "
            "ground. Add a class for all else, such as background."
        )
    licence = recipe.licence
    for model, how in (
        (start, "It started from the weights of"),
        (donor, "It started from the backbone of"),
        (teacher, "It learnt from"),
    ):
        if model and model.card.licence not in licence:
            licence = f"{licence} {how} {model.name}: {model.card.licence}"
    card = ModelCard(
        description=recipe.description,
        licence=licence.strip(),
        command=command,
        network=recipe.network,
        uses_depth=network.uses_depth,
        finds_edges=network.network.finds_edges,
        input_size=recipe.input_size,
        size_multiple=network.size_multiple,
        classes=list(data.classes),
        ground_classes=ground,
    )
    if start:
        load_start_weights(network, card, start)
    if donor:
        load_backbone(network, donor)
    network.add_training_parts(recipe.branch_blocks, recipe.edge_head)
    return network, card


def _check_recipe_fits(recipe: Recipe, network: ImageNetwork, data: Dataset) -> None:
    if network.uses_depth and not data.has_depth:
        raise SegRosError(f"{recipe.network.name} needs depth, which {recipe.dataset} lacks.")
    if any(side % network.size_multiple for side in recipe.augmentation.crop):
        raise SegRosError(f"augmentation.crop must be a multiple of {network.size_multiple}.")
    if recipe.frozen_start.share and not pretrained_encoders(network):
        raise SegRosError("frozen_start needs a pretrained backbone. Set frozen_start.share=0.")
    if recipe.cached_crops and not isinstance(network.network, ClassCentre):
        raise SegRosError("cached_crops is only for class_centre.")
    if recipe.cached_crops and recipe.teacher.hints:
        raise SegRosError("cached_crops cannot go with teacher.hints.")
