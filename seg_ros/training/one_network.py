"""Training one network, and writing its model folder."""

import tempfile
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from seg_ros.errors import SegRosError
from seg_ros.imaging.frame import Size
from seg_ros.models.describing import describe_ground
from seg_ros.models.folder import ModelFolder, model_output, open_model
from seg_ros.networks.class_centre import ClassCentre
from seg_ros.networks.image_network import ImageNetwork
from seg_ros.support.console import console
from seg_ros.training.checkpoint import CHECKPOINT_FILE, Checkpoint, DataRecord, load_checkpoint
from seg_ros.training.data.array_file import ArrayFile
from seg_ros.training.data.frame_cache import FrameCache
from seg_ros.training.data.samples import Samples
from seg_ros.training.data.splits import Splits, check_splits, describe_absent
from seg_ros.training.model_export import write_model
from seg_ros.training.monitor import Monitor
from seg_ros.training.new_network import new_network
from seg_ros.training.optimization.losses import SegmentationLoss, class_weights
from seg_ros.training.processes import Processes
from seg_ros.training.recipe import Recipe
from seg_ros.training.state import TrainingState
from seg_ros.training.teaching.feature_cache import FeatureCache
from seg_ros.training.teaching.teacher import open_teacher
from seg_ros.training.trainer import Trainer


@dataclass(frozen=True)
class TrainingJob:
    """One network to train: its recipe, its data, its teacher and its model folder."""

    recipe: Recipe
    data: Splits
    output: Path
    command: str
    overwrite: bool
    teacher: ModelFolder | None = None
    distil: bool = True  # or else the teacher's masks are among the data already


def train_network(job: TrainingJob, processes: Processes) -> ImageNetwork:
    """Returns the trained network. The first process has written it to the output."""
    recipe, (training, validation), device = job.recipe, job.data, processes.device
    checkpoint = job.output / CHECKPOINT_FILE
    output = model_output(job.output, job.overwrite) if processes.is_first else None
    stopped_at = processes.from_first(lambda: check_output(job))
    network, card = new_network(recipe, training, job.command, job.teacher, not stopped_at)
    folder = ModelFolder(job.output, card)
    network.to(device)
    teacher, with_depth = None, network.uses_depth
    if job.teacher and job.distil:
        teacher = open_teacher(job.teacher, network, card, recipe, device)
        with_depth = with_depth or job.teacher.card.uses_depth
    state = TrainingState(network, recipe)

    with ExitStack() as cleanup:
        store = ArrayFile(_nearest_disk(job.output), processes.on_this_machine)
        cleanup.enter_context(closing(store))
        frames = FrameCache(training, Size(*recipe.input_size), store)
        found, data = check_splits(job.data, frames.add)
        if stopped_at:
            _resume(state, stopped_at, data)
        console.print(describe_ground(card))
        if found.absent:
            console.print(f"{describe_absent(found)} The model will not learn those classes.")
        if recipe.cached_crops and isinstance(body := network.network, ClassCentre):
            body.cached_backbone = FeatureCache(body.backbone, store)
        samples = Samples(frames, recipe, with_depth, card.ground_classes)
        weights = class_weights(found.pixels, recipe.loss.class_balance)
        is_obstacle = [name not in card.ground_classes for name in card.class_names]
        weights[is_obstacle] *= recipe.loss.obstacle_weight
        criterion = SegmentationLoss(recipe.loss, weights).to(device)
        monitor = None
        if processes.is_first:
            monitor = cleanup.enter_context(closing(Monitor(folder, validation, state.steps_done)))
        Trainer(
            recipe, state, samples, criterion, teacher, processes, checkpoint, data, monitor
        ).fit()

    trained = state.finished_network()
    if output:
        write_model(folder, trained, recipe, job.data, output)
        checkpoint.unlink()
    return trained.cpu()


def check_output(job: TrainingJob) -> Checkpoint | None:
    """The checkpoint of a stopped run, if the output has one."""
    output, recipe = job.output, job.recipe
    model_output(output, job.overwrite)
    if (output / CHECKPOINT_FILE).exists():
        return load_checkpoint(output / CHECKPOINT_FILE, recipe)
    needed = {
        "start_from": recipe.start_from,
        "backbone_from": recipe.backbone_from,
        "teacher": recipe.teacher.model,
    }
    for role, model in needed.items():
        if model and output.exists() and open_model(model).path.samefile(output):
            raise SegRosError(f"A run needs its {role} model to resume. Choose another output.")
    return None


def _resume(state: TrainingState, checkpoint: Checkpoint, data: DataRecord) -> None:
    checkpoint.check_data(data)
    if not state.fits(checkpoint.tensors):
        raise SegRosError(
            f"{checkpoint.path} belongs to a run with another number of classes, or another "
            "network. Put back what has changed to resume it, or choose another output folder."
        )
    if checkpoint.data is None:
        console.print(
            f"{checkpoint.path} is from a version that did not record its data. If the classes or "
            "the labels have changed since, stop this run and choose another output folder."
        )
    state.restore(checkpoint.steps_done, checkpoint.tensors)


def _nearest_disk(output: Path) -> Path:
    """The system's temporary folder is often in memory, so the output's disk is preferred."""
    return next((p for p in (output, output.parent) if p.is_dir()), Path(tempfile.gettempdir()))
