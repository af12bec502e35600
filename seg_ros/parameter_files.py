"""What a ROS parameter file sets for the node. It knows no ROS, so the commands read one too."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seg_ros.errors import SegRosError
from seg_ros.parameters import NODE_NAME, ROS_OWN, CameraParameters, Parameters
from seg_ros.settings import read_mapping


def meant_for_this_node(name: str) -> bool:
    """Whether a name in a section that other nodes share is ours, even if misspelt."""
    if "." in name:
        return name.partition(".")[2] in CameraParameters.__struct_fields__
    known = Parameters.__struct_fields__
    return bool(ROS_OWN.fullmatch(name) or difflib.get_close_matches(name, known, 1, 0.88))


def read_parameter_file(path: Path, namespace: str | None = None) -> dict[str, Any]:
    """What a ROS parameter file sets for the node in `namespace`, or for None in any namespace."""
    sections = dict(_sections(read_mapping(path), ""))
    ours = sorted((key for key in sections if _names_the_node(key, namespace)), key=_specificity)
    values: dict[str, Any] = {}
    for key in ours:
        shared = key.endswith("*") and len(sections) > 1
        for name, value in _flat(sections[key], ""):
            if not shared or meant_for_this_node(name):
                values[name] = value
    # Another node's file may well set use_sim_time for everyone. That does not make it ours.
    named = any(key.endswith(NODE_NAME) for key in ours)
    if not named and len(ours) < max(len(sections), 1) and all(map(ROS_OWN.fullmatch, values)):
        raise SegRosError(
            f"{path} has no section for the node. It needs '{NODE_NAME}:' or '/**:', with "
            f"'ros__parameters:' under it. It has sections for: {', '.join(sections) or 'no node'}."
        )
    if namespace is None and len({key for key in ours if "*" not in key and "/" in key}) > 1:
        raise SegRosError(f"{path} has sections for several such nodes: {', '.join(ours)}.")
    return values


def _specificity(section: str) -> tuple[bool, ...]:
    """Wildcards come first and the node's full name last, so that the last one wins."""
    return section.endswith(NODE_NAME), section != NODE_NAME, "*" not in section


def _sections(tree: dict[Any, Any], prefix: str) -> Iterator[tuple[str, dict[Any, Any]]]:
    for key, value in tree.items():
        if key == "ros__parameters" and prefix and isinstance(value, dict | None):
            yield prefix.strip("/"), value or {}
        elif isinstance(value, dict):
            yield from _sections(value, f"{prefix}/{str(key).strip('/')}")


def _flat(tree: dict[Any, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _names_the_node(section: str, namespace: str | None) -> bool:
    """ROS's wildcards, except that the bare node name holds in every namespace."""
    if namespace is None or section == NODE_NAME:
        return section.rpartition("/")[2] in (NODE_NAME, "*", "**")
    parts = {"**": r"(/\w+)*", "*": r"/\w+"}
    pattern = "".join(parts.get(part, f"/{re.escape(part)}") for part in section.split("/"))
    return bool(re.fullmatch(pattern, "/" + f"{namespace.strip('/')}/{NODE_NAME}".lstrip("/")))
