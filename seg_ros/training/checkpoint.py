"""A run's whole state in one safetensors file."""

from pathlib import Path

import msgspec
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from seg_ros.errors import SegRosError
from seg_ros.files import write_atomically
from seg_ros.training.recipe import Recipe

CHECKPOINT_FILE = "checkpoint.safetensors"
FORMAT_VERSION = "1"
ONLY_TEXT = ("description", "licence")


def save_checkpoint(path: Path, recipe: Recipe, step: int, tensors: dict[str, Tensor]) -> None:
    recipe_json = msgspec.json.encode(recipe).decode()
    metadata = {"format": FORMAT_VERSION, "step": str(step), "recipe": recipe_json}
    write_atomically(path, save(tensors, metadata))


def load_checkpoint(path: Path, recipe: Recipe) -> tuple[int, dict[str, Tensor]]:
    """How many steps the run has done, and its state."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        if metadata["format"] != FORMAT_VERSION:
            raise SegRosError(f"{path} was written by a newer seg_ros.")
        started_with = msgspec.json.decode(metadata["recipe"], type=Recipe)
        tensors = load_file(path)
    except (SafetensorError, KeyError, msgspec.DecodeError) as error:
        raise SegRosError(f"{path} is damaged ({error}). Delete it to start again.") from None

    changed = [
        f"{name} was {getattr(started_with, name)}"
        for name in Recipe.__struct_fields__
        if getattr(started_with, name) != getattr(recipe, name) and name not in ONLY_TEXT
    ]
    if changed:
        raise SegRosError(
            f"{path} belongs to a run with another recipe ({'; '.join(changed)}). "
            "Repeat that run's command to resume it, or choose another output folder."
        )
    return int(metadata["step"]), tensors
