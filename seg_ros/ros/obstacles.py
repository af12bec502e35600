"""Which classes go into `~/obstacles`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from seg_ros.errors import SegRosError, unknown_choice
from seg_ros.models.class_list import name_key
from seg_ros.models.grouping import Grouping

NOT_OBSTACLES = {"floor", "floor mat", "ceiling", "road", "pavement", "sky"}


def unknown_classes(chosen: Sequence[str], class_names: Sequence[str]) -> list[str]:
    return [name for name in chosen if name_key(name) not in map(name_key, class_names)]


def check_obstacle_classes(chosen: Sequence[str], class_names: Sequence[str]) -> None:
    if unknown := unknown_classes(chosen, class_names):
        raise SegRosError(unknown_choice("class in obstacle_classes", unknown[0], class_names))


def obstacle_table(chosen: Sequence[str], grouping: Grouping) -> NDArray[np.bool_]:
    """For each id, whether it is an obstacle. By default, a group is one if any member is."""
    table, keys = np.zeros(256, bool), set(map(name_key, chosen))
    table[: len(grouping.classes)] = [
        name_key(each.name) in keys if keys else not set(map(name_key, members)) <= NOT_OBSTACLES
        for each, members in zip(grouping.classes, grouping.members, strict=True)
    ]
    return table
