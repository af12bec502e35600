"""Data sets by name."""

from collections.abc import Callable
from pathlib import Path

from seg_ros.errors import check_choice
from seg_ros.sources.camvid import open_camvid
from seg_ros.sources.dataset import Dataset

DATASETS: dict[str, Callable[[Path, str], Dataset]] = {"camvid": open_camvid}


def open_dataset(name: str, root: Path, split: str) -> Dataset:
    check_choice("data set", name, DATASETS)
    return DATASETS[name](root.expanduser(), split)
