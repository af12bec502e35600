"""From a trained network to a model folder."""

import copy
import json

import msgspec

from seg_ros.datasets.dataset import Dataset
from seg_ros.evaluation.scoring import score
from seg_ros.graph.int8 import calibrate
from seg_ros.graph.storage import count_parameters, load_graph, pack
from seg_ros.models.card import PORTABLE_WEIGHT_BITS
from seg_ros.models.describing import describe_parameters
from seg_ros.models.folder import CARD_FILE, GRAPH_FILE, INT8_FILE, ModelFolder
from seg_ros.networks.export import export_graph
from seg_ros.networks.image_network import ImageNetwork
from seg_ros.networks.weights import write_weights
from seg_ros.runtime.backends.cpu import CpuBackend, preferred_precisions
from seg_ros.runtime.backends.pytorch import TorchBackend
from seg_ros.runtime.segmenter import Segmenter, network_inputs
from seg_ros.support.console import console
from seg_ros.support.files import write_atomically
from seg_ros.support.outputs import Output
from seg_ros.support.typed_yaml import to_yaml
from seg_ros.training.data.splits import Splits
from seg_ros.training.recipe import Recipe
from seg_ros.training.temperature import fit_temperature

CALIBRATION_FRAMES = 48


def write_model(
    folder: ModelFolder, network: ImageNetwork, recipe: Recipe, data: Splits, output: Output
) -> None:
    temperature = recipe.temperature
    if temperature is None and not recipe.learn_validation:
        segmenter = Segmenter(folder, TorchBackend(folder, "fp32", network=network))
        temperature = fit_temperature(segmenter, data.validation)
        console.print(f"Confidence is calibrated, at a temperature of {temperature:.2f}.")
    network = copy.deepcopy(network).cpu()
    network.divide_logits(temperature or 1)
    validation = data.validation if recipe.score_precisions else None
    console.print("Exporting, and scoring each precision." if validation else "Exporting.")
    if validation and recipe.learn_validation:
        console.print("The model has learnt these frames, so the scores only compare precisions.")
    with output.staged() as staged:
        folder = ModelFolder(staged, folder.card)
        _write_network(folder, network)
        if recipe.int8:
            folder = _with_int8(folder, data.training, recipe.float_activations)
        if validation:
            folder = _with_scores(folder, validation)
        write_atomically(folder.path / CARD_FILE, to_yaml(folder.card))


def _write_network(folder: ModelFolder, network: ImageNetwork) -> None:
    # The graph comes from the rounded weights, so that the two agree.
    rounded = network.rounded_weights()
    network.load_weights(rounded, folder.path)
    kernels = {name: values.numpy() for name, values in rounded.items()}
    write_atomically(folder.path / GRAPH_FILE, pack(export_graph(network), kernels))
    write_weights(folder, rounded)
    console.print(f"The model has {describe_parameters(count_parameters(folder))} parameters.")


def _with_int8(folder: ModelFolder, calibration: Dataset, in_floats: list[str]) -> ModelFolder:
    frames = calibration.spread(CALIBRATION_FRAMES)
    samples = (network_inputs(frame, folder.card) for frame in frames)
    ranges = calibrate(load_graph(folder), samples)
    for name in in_floats:
        if ranges.pop(name, None) is None:
            console.print(f"float_activations names {name}, which {INT8_FILE} does not have.")
    write_atomically(folder.path / INT8_FILE, json.dumps(ranges, indent=0).encode())
    card = msgspec.structs.replace(folder.card, int8_weight_bits=PORTABLE_WEIGHT_BITS)
    return ModelFolder(folder.path, card)


def _with_scores(folder: ModelFolder, validation: Dataset) -> ModelFolder:
    # INT8 comes last: what is left in floats beside it depends on BF16's score.
    for precision in ("fp32", *reversed(preferred_precisions(folder))):
        miou = score(Segmenter(folder, CpuBackend(folder, precision)), validation).miou
        console.print(f"{precision}: val mIoU {miou:.2f}")
        scores = {**folder.card.validation_miou, precision: round(miou, 2)}
        folder = ModelFolder(
            folder.path, msgspec.structs.replace(folder.card, validation_miou=scores)
        )
    return folder
