"""A run's whole state in one safetensors file, with the recipe and the data that it belongs to."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from seg_ros.errors import SegRosError
from seg_ros.support.files import write_atomically
from seg_ros.training.recipe import Recipe

CHECKPOINT_FILE = "checkpoint.safetensors"
FORMAT_VERSION = "1"
ONLY_TEXT = ("description", "licence")


class DataRecord(msgspec.Struct, frozen=True):
    """What a run learns from: its classes in order, and a digest of each split's frames."""

    classes: list[str]
    training: str
    validation: str


@dataclass(frozen=True)
class Checkpoint:
    """A stopped run's state, as read from its file."""

    path: Path
    steps_done: int
    tensors: dict[str, Tensor]
    data: DataRecord | None  # the first release did not record it

    def check_data(self, now: DataRecord) -> None:
        if self.data is None or self.data == now:
            return
        if self.data.classes != now.classes:
            then, today = (", ".join(each.classes) for each in (self.data, now))
            change = f"other classes: they were {then}, and are now {today}"
        else:
            split = "training" if self.data.training != now.training else "validation"
            change = f"other data: its {split} frames or their labels have changed"
        raise SegRosError(
            f"{self.path} belongs to a run with {change}. "
            "Put the data back as it was to resume that run, or choose another output folder."
        )


def save_checkpoint(
    path: Path, recipe: Recipe, data: DataRecord, step: int, tensors: dict[str, Tensor]
) -> None:
    metadata = {
        "format": FORMAT_VERSION,
        "step": str(step),
        "recipe": msgspec.json.encode(recipe).decode(),
        "data": msgspec.json.encode(data).decode(),
    }
    write_atomically(path, save(tensors, metadata))


def load_checkpoint(path: Path, recipe: Recipe) -> Checkpoint:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        if metadata["format"] != FORMAT_VERSION:
            raise SegRosError(f"{path} was written by a newer seg_ros.")
        stored = msgspec.json.decode(metadata["recipe"])
        started_with = msgspec.convert(stored, Recipe)
        data = msgspec.json.decode(metadata.get("data", "null"), type=DataRecord | None)
        checkpoint = Checkpoint(path, int(metadata["step"]), load_file(path), data)
    except (SafetensorError, KeyError, msgspec.DecodeError) as error:
        raise SegRosError(f"{path} is damaged ({error}). Delete it to start again.") from None

    if changed := list(_changes(started_with, recipe, stored)):
        raise SegRosError(
            f"{path} belongs to a run with another recipe ({'; '.join(changed)}). "
            "Repeat that run's command to resume it, or choose another output folder."
        )
    return checkpoint


def _changes(then: msgspec.Struct, now: msgspec.Struct, stored: dict[str, Any]) -> Iterator[str]:
    """A setting that is not `stored` is newer than the checkpoint, and so has not changed."""
    for name in then.__struct_fields__:
        if name not in stored or name in ONLY_TEXT:
            continue
        old, new = getattr(then, name), getattr(now, name)
        if isinstance(old, msgspec.Struct):
            yield from (f"{name}.{change}" for change in _changes(old, new, stored[name]))
        elif name == "then":
            if old != new:
                yield "its later runs had other settings"
        elif old != new:
            yield f"{name} was {old}"
