"""Data sets by name."""

from collections.abc import Callable
from pathlib import Path

from seg_ros.errors import check_choice
from seg_ros.sources.camvid import open_camvid
from seg_ros.sources.cityscapes import open_cityscapes
from seg_ros.sources.dataset import Dataset
from seg_ros.sources.folder import open_folder
from seg_ros.sources.nyuv2 import open_nyuv2
from seg_ros.sources.pascal_context import open_pascal_context
from seg_ros.sources.sunrgbd import open_sunrgbd

DATASETS: dict[str, Callable[[Path, str, float | None], Dataset]] = {
    "camvid": open_camvid,
    "nyuv2": open_nyuv2,
    "sunrgbd": open_sunrgbd,
    "cityscapes": open_cityscapes,
    "pascal_context": open_pascal_context,
    "folder": open_folder,
}


def open_dataset(name: str, root: Path, split: str, depth_scale: float | None = None) -> Dataset:
    """`depth_scale` is metres a unit, for a copy whose depth is not in the data set's own unit."""
    check_choice("data set", name, DATASETS)
    check_choice("split", split, ("train", "val", "test"))
    return DATASETS[name](root.expanduser(), split, depth_scale)
