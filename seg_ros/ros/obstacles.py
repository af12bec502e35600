"""Which classes go into `~/obstacles`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from seg_ros.errors import check_choice
from seg_ros.models.class_list import name_key
from seg_ros.models.grouping import Grouping

NOT_OBSTACLES = {"floor", "floor mat", "ceiling", "road", "pavement", "sky"}


def check_obstacle_classes(chosen: Sequence[str], class_names: Sequence[str]) -> None:
    for name in chosen:
        check_choice("class in obstacle_classes", name, class_names)


def obstacle_table(chosen: Sequence[str], grouping: Grouping) -> NDArray[np.bool_]:
    """For each id, whether it is an obstacle. By default, a group is one if any member is."""
    table = np.zeros(256, bool)
    table[: len(grouping.classes)] = [
        each.name in chosen if chosen else not set(map(name_key, members)) <= NOT_OBSTACLES
        for each, members in zip(grouping.classes, grouping.members, strict=True)
    ]
    return table
