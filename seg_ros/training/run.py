"""From a recipe to a model folder."""

import json
from pathlib import Path

import msgspec
import numpy as np
import torch

from seg_ros.console import console
from seg_ros.errors import SegRosError
from seg_ros.evaluation.scoring import score
from seg_ros.files import refuse_existing, write_atomically
from seg_ros.graph.int8 import calibrate
from seg_ros.graph.storage import load_graph, pack
from seg_ros.models.card import ModelCard
from seg_ros.models.folder import CARD_FILE, GRAPH_FILE, INT8_FILE, WEIGHTS_FILE, ModelFolder
from seg_ros.networks.export import export_graph
from seg_ros.networks.registry import ImageNetwork, build_network
from seg_ros.runtime.cpu import CpuBackend, preferred_precisions
from seg_ros.runtime.eager import TorchBackend
from seg_ros.runtime.segmenter import Segmenter, network_inputs
from seg_ros.settings import to_yaml
from seg_ros.sources.dataset import Dataset
from seg_ros.sources.registry import open_dataset
from seg_ros.training.checkpoint import CHECKPOINT_FILE
from seg_ros.training.loop import fit
from seg_ros.training.recipe import Recipe

CALIBRATION_FRAMES = 48
MODEL_FILES = (CARD_FILE, GRAPH_FILE, INT8_FILE, WEIGHTS_FILE)


def train(recipe: Recipe, root: Path, output: Path, command: str, overwrite: bool) -> ModelFolder:
    checkpoint = output / CHECKPOINT_FILE
    for name in MODEL_FILES:
        refuse_existing(output / name, overwrite or checkpoint.exists())
    training, validation = (
        open_dataset(recipe.dataset, root, split, recipe.depth_scale) for split in ("train", "val")
    )
    training.check()
    validation.check()
    output.mkdir(parents=True, exist_ok=True)

    torch.manual_seed(recipe.seed)
    network = build_network(recipe.network, len(training.classes), not checkpoint.exists())
    if network.uses_depth and not training.has_depth:
        raise SegRosError(f"{recipe.network.name} needs depth, which {recipe.dataset} lacks.")
    if any(side % network.size_multiple for side in recipe.augmentation.crop):
        raise SegRosError(f"augmentation.crop must be a multiple of {network.size_multiple}.")
    card = ModelCard(
        description=recipe.description,
        licence=recipe.licence,
        command=command,
        network=recipe.network,
        uses_depth=network.uses_depth,
        input_size=recipe.input_size,
        size_multiple=network.size_multiple,
        classes=list(training.classes),
    )
    folder = ModelFolder(output, card)

    def validate() -> float:
        return score(Segmenter(folder, TorchBackend(folder, "fp32", network)), validation).miou

    fit(network, recipe, training, checkpoint, validate)
    folder = _write_model(folder, network, training if recipe.int8 else None, validation)
    checkpoint.unlink()
    return folder


def _write_model(
    folder: ModelFolder, network: ImageNetwork, calibration: Dataset | None, validation: Dataset
) -> ModelFolder:
    console.print("Exporting, and scoring each precision.")
    # The card goes first and returns last, so that a half-written folder is never a model.
    for name in MODEL_FILES:
        (folder.path / name).unlink(missing_ok=True)
    write_atomically(folder.path / WEIGHTS_FILE, network.stored_weights())
    write_atomically(folder.path / GRAPH_FILE, pack(export_graph(network)))

    if calibration:
        spread = np.unique(np.linspace(0, len(calibration) - 1, CALIBRATION_FRAMES).astype(int))
        samples = (network_inputs(calibration.frame(index), folder.card) for index in spread)
        ranges = calibrate(load_graph(folder), samples)
        write_atomically(folder.path / INT8_FILE, json.dumps(ranges, indent=0).encode())

    # INT8 comes last: what is left in floats beside it depends on BF16's score.
    for precision in ("fp32", *reversed(preferred_precisions(folder))):
        miou = score(Segmenter(folder, CpuBackend(folder, precision)), validation).miou
        console.print(f"{precision}: val mIoU {miou:.2f}")
        scores = {**folder.card.validation_miou, precision: round(miou, 2)}
        folder = ModelFolder(
            folder.path, msgspec.structs.replace(folder.card, validation_miou=scores)
        )
    write_atomically(folder.path / CARD_FILE, to_yaml(folder.card))
    return folder
