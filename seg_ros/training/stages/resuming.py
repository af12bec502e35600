"""The folder that ties a run's stages together, so that a repeated command resumes that run."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import torch

from seg_ros.errors import SegRosError
from seg_ros.models.folder import CARD_FILE
from seg_ros.sources.sampling import Footage
from seg_ros.support.claims import remove_if_empty
from seg_ros.support.files import remove_partial_files
from seg_ros.support.outputs import empty_folder_output
from seg_ros.training.checkpoint import load_checkpoint, save_checkpoint
from seg_ros.training.data.splits import check_splits
from seg_ros.training.new_network import new_network
from seg_ros.training.one_network import TrainingJob, check_output
from seg_ros.training.teaching.unlabelled import UnlabelledFrames

STAGES_FOLDER = "unfinished"
PLAN_FILE = "plan.safetensors"


def remove_stages(output: Path) -> None:
    """The plan and the numbered frames. Whatever else was saved there stays."""
    stages = output / STAGES_FOLDER
    frames = [file for file in stages.glob("*/*") if file.stem.isdecimal() and file.is_file()]
    for file in (stages / PLAN_FILE, *frames):
        file.unlink()
    for folder in {file.parent for file in frames}:
        remove_partial_files(folder)
        remove_if_empty(folder)
    remove_if_empty(stages)


def start_or_resume(
    job: TrainingJob,
    teacher_job: TrainingJob | None,
    footage: Footage | None,
    add_frames: Callable[[UnlabelledFrames], None],
) -> None:
    """Only a new run calls `add_frames`."""
    stages, stopped = job.output / STAGES_FOLDER, check_output(job)
    found, data = check_splits(job.data)
    inputs = (job.data.training.class_names, found.pixels.tolist(), footage and footage.identity())
    identity = torch.tensor(list(hashlib.sha256(ascii(inputs).encode()).digest()))
    if (stages / PLAN_FILE).exists():
        plan = load_checkpoint(stages / PLAN_FILE, job.recipe)
        plan.check_data(data)
        if not torch.equal(plan.tensors["inputs"], identity):
            raise SegRosError(
                f"{job.output} holds a stopped run with other labels or other unlabelled frames. "
                "Repeat that run's command to resume it, or choose another output folder."
            )
        return
    output = empty_folder_output(stages, "and is not a run's. Choose another output.", PLAN_FILE)
    if stopped:
        raise SegRosError(f"{job.output} holds a stopped run that had no teacher. Choose another.")
    if teacher_job:
        new_network(teacher_job.recipe, job.data.training, job.command, None, download=True)
        check_output(teacher_job)
    with output.staged() as made:
        add_frames(UnlabelledFrames(made))
        save_checkpoint(made / PLAN_FILE, job.recipe, data, 0, {"inputs": identity})
        if teacher_job:  # an earlier run's teacher, which --overwrite has given up
            (teacher_job.output / CARD_FILE).unlink(missing_ok=True)
