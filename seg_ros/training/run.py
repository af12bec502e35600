"""From a recipe to a model folder."""

import tempfile
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import torch

from seg_ros.console import console
from seg_ros.errors import SegRosError
from seg_ros.files import refuse_existing
from seg_ros.graph.contract import DEPTH, IMAGE
from seg_ros.imaging.frame import Size
from seg_ros.models.card import ModelCard
from seg_ros.models.folder import MODEL_FILES, ModelFolder, open_model
from seg_ros.networks.backbone import pretrained_encoders
from seg_ros.networks.network import HINTS
from seg_ros.networks.registry import ImageNetwork, build_network
from seg_ros.sources.dataset import Dataset
from seg_ros.sources.registry import open_dataset
from seg_ros.sources.survey import Survey, survey
from seg_ros.training.checkpoint import CHECKPOINT_FILE, load_checkpoint
from seg_ros.training.fine_tuning import take_weights
from seg_ros.training.finishing import write_model
from seg_ros.training.frame_cache import FrameCache
from seg_ros.training.loop import Trainer
from seg_ros.training.losses import SegmentationLoss, class_weights
from seg_ros.training.monitor import Monitor
from seg_ros.training.processes import Processes
from seg_ros.training.recipe import Recipe
from seg_ros.training.samples import Samples
from seg_ros.training.state import RunState
from seg_ros.training.teacher import Teacher, open_teacher

LISTED_PROBLEMS = 50


def train(
    recipe: Recipe, root: Path, output: Path, command: str, overwrite: bool, processes: Processes
) -> ImageNetwork:
    """Returns the trained network. The first process has written it to `output`."""
    checkpoint = output / CHECKPOINT_FILE
    stopped_at = processes.from_first(lambda: _claim(output, recipe, overwrite))
    training, validation = (
        open_dataset(recipe.dataset, root, split, recipe.depth_scale) for split in ("train", "val")
    )
    if recipe.learn_validation:
        training = replace(training, samples=[*training.samples, *validation.samples])
    network, card = _new_network(recipe, training, command, resuming=stopped_at is not None)
    folder = ModelFolder(output, card)
    network.to(processes.device)
    teacher, with_depth = None, network.uses_depth
    if recipe.teacher.model:
        source = open_model(recipe.teacher.model)
        teacher = open_teacher(source, card, recipe, processes.device)
        with_depth |= source.card.uses_depth
        if recipe.teacher.hints:
            width, height = recipe.augmentation.crop
            example = {IMAGE: torch.zeros(1, height, width, 3, dtype=torch.uint8, device=processes.device), DEPTH: torch.zeros(1, height, width, device=processes.device)}
            network.add_hint_heads(example, teacher(example)[HINTS].shape[1])
    state = RunState(network, recipe)
    if stopped_at:
        state.restore(*stopped_at)

    with ExitStack() as cleanup:
        # The system's temporary folder is often in memory, so the output's disk is preferred.
        disk = next((p for p in (output, output.parent) if p.is_dir()), Path(tempfile.gettempdir()))
        frames = FrameCache(training, Size(*recipe.input_size), disk, processes.on_this_machine)
        cleanup.enter_context(closing(frames))
        found = survey(training, frames.add)
        _check_data(found, survey(validation))
        samples = Samples(frames, recipe, with_depth)
        weights = class_weights(found.pixels, recipe.loss.class_balance)
        criterion = SegmentationLoss(recipe.loss, weights).to(processes.device)
        monitor = None
        if processes.is_first:
            monitor = cleanup.enter_context(closing(Monitor(folder, validation, state.steps_done)))
        Trainer(recipe, state, samples, criterion, teacher, processes, checkpoint, monitor).fit()

    trained = state.best.for_inference().cpu()
    if processes.is_first:
        write_model(folder, trained, training if recipe.int8 else None, validation)
        checkpoint.unlink()
    return trained


def _claim(
    output: Path, recipe: Recipe, overwrite: bool
) -> tuple[int, dict[str, torch.Tensor]] | None:
    """The checkpoint of a stopped run, if `output` has one."""
    if (output / CHECKPOINT_FILE).exists():
        return load_checkpoint(output / CHECKPOINT_FILE, recipe)
    for name in MODEL_FILES:
        refuse_existing(output / name, overwrite)
    if (
        recipe.start_from
        and output.exists()
        and open_model(recipe.start_from).path.samefile(output)
    ):
        raise SegRosError("A run needs its start_from model to resume. Choose another output.")
    return None


def _new_network(
    recipe: Recipe, data: Dataset, command: str, resuming: bool
) -> tuple[ImageNetwork, ModelCard]:
    start = open_model(recipe.start_from) if recipe.start_from else None
    torch.manual_seed(recipe.seed)
    network = build_network(recipe.network, len(data.classes), not (resuming or start))
    if network.uses_depth and not data.has_depth:
        raise SegRosError(f"{recipe.network.name} needs depth, which {recipe.dataset} lacks.")
    if any(side % network.size_multiple for side in recipe.augmentation.crop):
        raise SegRosError(f"augmentation.crop must be a multiple of {network.size_multiple}.")
    if recipe.frozen_start.share and not pretrained_encoders(network):
        raise SegRosError("frozen_start needs a pretrained backbone. Set frozen_start.share=0.")
    licence = recipe.licence
    if start and start.card.licence not in licence:
        licence = f"{licence} It started from the weights of {start.name}: {start.card.licence}"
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
    )
    if start:
        take_weights(network, card, start)
    network.add_training_parts(recipe.branch_blocks, recipe.edge_head)
    return network, card


def _check_data(training: Survey, validation: Survey) -> None:
    problems = training.problems + validation.problems
    absent = f"No usable training frame has a pixel of: {', '.join(training.absent)}."
    if (training.pixels > 0).sum() < 2:
        problems.append("The training labels must show at least two classes. 255 is unlabelled.")
    if not validation.pixels.any():
        problems.append("The validation frames have no labelled pixel.")
    if problems:
        more = len(problems) - LISTED_PROBLEMS
        lines = [*problems[:LISTED_PROBLEMS], *[f"And {more} more."] * (more > 0)]
        lines += [absent] * bool(training.absent)
        raise SegRosError("\n  ".join(["The data set needs mending:", *lines]))
    if training.absent:
        console.print(f"{absent} The model will not learn those classes.")
