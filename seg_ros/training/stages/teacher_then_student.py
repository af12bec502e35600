"""One run: a teacher first if it takes one, and then the model itself."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from seg_ros.datasets.dataset import Dataset
from seg_ros.datasets.folder import refuse_unclear_background
from seg_ros.errors import SegRosError
from seg_ros.imaging.frame import UNLABELLED, Size
from seg_ros.models.folder import CARD_FILE, ModelFolder, open_model
from seg_ros.networks.image_network import ImageNetwork
from seg_ros.sources.media import evenly_spaced
from seg_ros.sources.sampling import Footage
from seg_ros.support.claims import claim
from seg_ros.support.console import console
from seg_ros.training.checkpoint import CHECKPOINT_FILE
from seg_ros.training.data.splits import Splits, open_splits
from seg_ros.training.monitor import SHOWN_FRAMES
from seg_ros.training.new_network import new_network
from seg_ros.training.one_network import TrainingJob, train_network
from seg_ros.training.processes import Processes
from seg_ros.training.recipe import Recipe, teacher_recipe
from seg_ros.training.stages.resuming import STAGES_FOLDER, remove_stages, start_or_resume
from seg_ros.training.teaching.strokes import PATCH_CLASSIFIER, StrokeTeacher, painted_only
from seg_ros.training.teaching.teacher import check_classes
from seg_ros.training.teaching.unlabelled import UnlabelledFrames, joined

TEACHER_FOLDER = "teacher"


def train(
    job: TrainingJob, root: Path, processes: Processes, footage: Footage | None
) -> ImageNetwork:
    """`footage` has unlabelled frames. Returns the trained network."""
    with claimed(job.output, processes):
        if learns_from_strokes(job.recipe):
            return _learn_from_strokes(job, root, processes, footage)
        return _run_stages(job, root, processes, footage)


def learns_from_strokes(recipe: Recipe) -> bool:
    return recipe.teacher.recipe == PATCH_CLASSIFIER and not recipe.teacher.model


def _learn_from_strokes(
    job: TrainingJob, root: Path, processes: Processes, footage: Footage | None
) -> ImageNetwork:
    recipe, painted = job.recipe, painted_only(job.data.training)
    if processes.count > 1:
        raise SegRosError(f"The {PATCH_CLASSIFIER} runs in one process. Start it without torchrun.")
    if recipe.dataset == "folder":
        refuse_unclear_background(root, painted)
    validation = painted if recipe.learn_validation else job.data.validation
    job = replace(job, data=Splits(painted, validation))
    card = new_network(recipe, painted, job.command, None, download=True)[1]
    teacher = StrokeTeacher(painted, recipe, card.uses_depth)
    start_or_resume(job, None, footage, lambda frames: teacher.write(frames, footage))

    samples = UnlabelledFrames(job.output / STAGES_FOLDER).samples()
    completed = Dataset(painted.classes, samples[: len(painted)], UNLABELLED)
    training = joined(completed, samples[len(painted) :], recipe.unlabelled.labelled_share)
    if recipe.learn_validation:  # whole masks show better than strokes what a precision costs
        shown = [samples[index] for index in evenly_spaced(len(samples), SHOWN_FRAMES)]
        validation = replace(completed, samples=shown)
    trained = train_network(replace(job, data=Splits(training, validation)), processes)
    remove_stages(job.output)
    return trained


def _run_stages(
    job: TrainingJob, root: Path, processes: Processes, footage: Footage | None
) -> ImageNetwork:
    recipe, teacher, output, command = job.recipe, job.teacher, job.output, job.command
    if teacher:
        check_classes(teacher, job.data.training.class_names)
    if not footage and (teacher or not recipe.teacher.recipe):
        return train_network(job, processes)

    # Whatever is wrong with the student shows now, and not after its teacher's training.
    card = new_network(recipe, job.data.training, command, teacher, download=True)[1]
    teacher_job = None
    if not teacher:
        settings = teacher_recipe(recipe, card.uses_depth)
        data = open_splits(settings, root) if recipe.learn_validation else job.data
        teacher_job = replace(job, recipe=settings, data=data, output=output / TEACHER_FOLDER)
    if footage and recipe.dataset == "folder":
        refuse_unclear_background(root, job.data.training)

    def sample(frames: UnlabelledFrames) -> None:
        if footage:
            # The teacher's size, so that all its students share the labels that it has cached.
            largest = Size(*(teacher.card if teacher else (teacher_job or job).recipe).input_size)
            frames.sample(footage, recipe.unlabelled.frames, largest, card.uses_depth)

    processes.from_first(lambda: start_or_resume(job, teacher_job, footage, sample))
    if teacher_job:
        job = replace(job, teacher=_train_teacher(teacher_job, processes))
    if footage and job.teacher:
        frames = UnlabelledFrames(output / STAGES_FOLDER)
        frames.label(job.teacher, card.class_names, recipe.unlabelled.min_confidence)
        both = joined(job.data.training, frames.samples(), recipe.unlabelled.labelled_share)
        job = replace(job, data=job.data._replace(training=both), distil=recipe.unlabelled.distil)
    trained = train_network(job, processes)
    if processes.is_first:
        remove_stages(output)
    return trained


def _train_teacher(job: TrainingJob, processes: Processes) -> ModelFolder:
    if not processes.from_first(lambda: is_finished(job.output)):
        console.print("First, the teacher.")
        with claimed(job.output, processes):
            train_network(job, processes)
    # The others wait here until the first process has written it.
    return processes.from_first(lambda: open_model(job.output.absolute()))


def claimed(output: Path, processes: Processes) -> AbstractContextManager[object]:
    return claim(output, is_folder=True) if processes.is_first else nullcontext()


def is_finished(folder: Path) -> bool:
    return (folder / CARD_FILE).exists() and not (folder / CHECKPOINT_FILE).exists()
