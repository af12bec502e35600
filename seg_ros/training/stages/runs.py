"""A recipe's runs, each of which starts from the weights of the one before."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from seg_ros.errors import SegRosError
from seg_ros.models.folder import CARD_FILE, model_output, open_model
from seg_ros.networks.image_network import ImageNetwork
from seg_ros.sources.sampling import Footage
from seg_ros.support.console import console
from seg_ros.training.checkpoint import CHECKPOINT_FILE, load_checkpoint, save_checkpoint
from seg_ros.training.data.splits import check_splits, open_splits
from seg_ros.training.one_network import TrainingJob
from seg_ros.training.processes import Processes
from seg_ros.training.recipe import Recipe
from seg_ros.training.stages import teacher_then_student
from seg_ros.training.stages.teacher_then_student import TEACHER_FOLDER, claimed, is_finished

PLAN_FILE = "runs.safetensors"  # it is there until the last run has ended


class Run(NamedTuple):
    """What one run trains, where to, and on which unlabelled frames."""

    recipe: Recipe
    output: Path
    footage: Footage | None


def runs_of(recipe: Recipe, output: Path, footage: Footage | None) -> list[Run]:
    """The last writes to `output`. Runs that name the same teacher's recipe share that teacher."""
    runs: list[Run] = []
    teachers: dict[str, Path] = {}
    for number, each in enumerate([replace(recipe, then=[]), *recipe.then], start=1):
        folder = output / f"run_{number}" if number <= len(recipe.then) else output
        if runs:
            each = replace(each, start_from=str(runs[-1].output.absolute()))
        if not each.teacher.model and (name := each.teacher.recipe):
            if name in teachers:
                each = replace(each, teacher=replace(each.teacher, model=str(teachers[name])))
            teachers.setdefault(name, folder.absolute() / TEACHER_FOLDER)
        runs.append(Run(each, folder, footage if each.unlabelled.frames else None))
    return runs


def train(
    recipe: Recipe,
    root: Path,
    output: Path,
    command: str,
    overwrite: bool,
    processes: Processes,
    footage: Footage | None = None,
) -> ImageNetwork:
    """`footage` has unlabelled frames. Returns the last run's network."""
    *earlier, last = runs = runs_of(recipe, output, footage)
    if footage and not any(run.footage for run in runs):
        raise SegRosError("--unlabelled needs unlabelled.frames above 0.")
    if footage and processes.count > 1:
        raise SegRosError("--unlabelled runs in one process. Start it without torchrun.")

    def train_one(run: Run) -> ImageNetwork:
        teacher = open_model(run.recipe.teacher.model) if run.recipe.teacher.model else None
        data = open_splits(run.recipe, root)
        job = TrainingJob(run.recipe, data, run.output, command, overwrite, teacher)
        return teacher_then_student.train(job, root, processes, run.footage)

    if not earlier:
        return train_one(last)
    with claimed(output, processes):
        processes.from_first(lambda: _start_or_resume(recipe, root, runs, overwrite))
        for number, run in enumerate(earlier, start=1):
            if not processes.from_first(partial(is_finished, run.output)):
                console.print(f"Run {number} of {len(runs)}.")
                train_one(run)
            processes.from_first(lambda: None)  # the others wait until the first has written it
        console.print(f"Run {len(runs)} of {len(runs)}.")
        trained = train_one(last)
        if processes.is_first:
            (output / PLAN_FILE).unlink()
        return trained


def _start_or_resume(recipe: Recipe, root: Path, runs: list[Run], overwrite: bool) -> None:
    """Only a plan of the same recipe and data says that a finished run is this command's own."""
    *earlier, last = runs
    for run in (last, *([] if (last.output / PLAN_FILE).exists() else earlier)):
        model_output(run.output, overwrite)
    _, data = check_splits(open_splits(recipe, root))
    if (last.output / PLAN_FILE).exists():
        load_checkpoint(last.output / PLAN_FILE, recipe).check_data(data)
        return
    if (last.output / CHECKPOINT_FILE).exists():
        raise SegRosError(
            f"{last.output} holds a stopped run, and this recipe has {len(runs)} runs. Add "
            "then=[] to resume it as the only one, or choose another output folder."
        )
    for run in earlier:  # --overwrite has given them up
        (run.output / CARD_FILE).unlink(missing_ok=True)
    save_checkpoint(last.output / PLAN_FILE, recipe, data, 0, {})
