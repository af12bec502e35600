"""The node's parameters, declared once. Checks, launch arguments and the docs derive from this.

It knows no ROS, because the command line reads the same parameter files.
"""

import difflib
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, get_type_hints

import msgspec
from msgspec import Meta

from seg_ros.errors import SegRosError
from seg_ros.files import fingerprint
from seg_ros.models.folder import DEFAULT_MODEL, open_model, shipped_models
from seg_ros.runtime.choices import BackendChoice, PrecisionChoice
from seg_ros.settings import convert, read_mapping

NODE_NAME = "segmentation"
ROS_OWN = re.compile(r"use_sim_time|start_type_description_service|qos_overrides\..*")
MODEL_PARAMETERS = ("model", "backend", "precision", "input_size", "threads", "class_groups")
NAME = r"[A-Za-z_][A-Za-z0-9_]*"


def _doc(description: str, **limits: Any) -> Meta:
    return Meta(description=description, **limits)


class CameraParameters(msgspec.Struct, frozen=True, kw_only=True):
    image_topic: Annotated[str, _doc("The colour images, raw or compressed.")] = "camera/image_raw"
    camera_info_topic: Annotated[
        str, _doc("Their CameraInfo. Empty means `camera_info` beside the image topic.")
    ] = ""
    depth_topic: Annotated[str, _doc("The depth images, raw or compressed. Empty means none.")] = ""
    depth_info_topic: Annotated[
        str, _doc("Their CameraInfo. Empty means `camera_info` beside the depth topic.")
    ] = ""

    def __post_init__(self) -> None:
        for field in CameraParameters.__struct_fields__:
            topic = getattr(self, field)
            needed = topic or field == "image_topic"
            if needed and not re.fullmatch(rf"(~?/)?{NAME}(/{NAME})*", topic):
                raise ValueError(f"{field} '{topic}' is not a topic name like camera/image_raw")


class Parameters(CameraParameters, frozen=True, kw_only=True):
    model: Annotated[str, _doc("A shipped model's name, or a model folder.")] = DEFAULT_MODEL
    backend: Annotated[BackendChoice, _doc("What runs the network.")] = "auto"
    precision: Annotated[
        PrecisionChoice, _doc("`auto` is the fastest that costs at most 0.5 mIoU.")
    ] = "auto"
    input_size: Annotated[
        str, _doc("The network's WIDTHxHEIGHT. `auto` keeps the frame's aspect ratio.")
    ] = "auto"
    threads: Annotated[int, _doc("The most CPU threads for the network. 0 is all.", ge=0)] = 0
    class_groups: Annotated[
        list[str], _doc("Rules that merge, rename or drop classes, like `drivable=road+pavement`.")
    ] = []
    overlay_alpha: Annotated[float, _doc("How strong the class colours are.", ge=0, le=1)] = 0.5
    jpeg_quality: Annotated[int, _doc("The quality of `~/overlay/compressed`.", ge=1, le=100)] = 85
    min_confidence: Annotated[
        float, _doc("A pixel whose top probability is lower is 255, unlabelled.", ge=0, le=1)
    ] = 0.0
    max_rate: Annotated[
        float, _doc("The most frames a second to label from each camera. 0 is no limit.", ge=0)
    ] = 0.0
    output_reliability: Annotated[
        Literal["reliable", "best_effort"], _doc("rviz hears only `reliable` by default.")
    ] = "reliable"
    output_scale: Annotated[
        float, _doc("The size of every output, as a share of the camera's.", ge=0.01, le=1)
    ] = 1.0
    sync_tolerance: Annotated[
        float, _doc("The most that colour and depth stamps may differ, in seconds.", ge=0, le=1)
    ] = 0.05
    min_range: Annotated[float, _doc("Clouds start this many metres from the camera.", ge=0)] = 0.0
    max_range: Annotated[float, _doc("Clouds end this many metres from it.", gt=0)] = math.inf
    height_frame: Annotated[str, _doc("The tf frame whose z axis gives a point's height.")] = ""
    min_height: Annotated[float, _doc("Clouds start at this height, in metres.")] = -math.inf
    max_height: Annotated[float, _doc("Clouds end at this height.")] = math.inf
    obstacle_classes: Annotated[
        list[str], _doc("What `~/obstacles` holds. Empty means all but ground, ceiling and sky.")
    ] = []
    autostart: Annotated[bool, _doc("With false, wait for a lifecycle manager.")] = True
    cameras: Annotated[
        list[str], _doc("Names for several cameras. Each has its own `NAME.image_topic` and so on.")
    ] = []

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.min_range < self.max_range and self.min_height < self.max_height):
            raise ValueError("min_range and min_height must be below max_range and max_height")
        if not self.height_frame and (self.min_height, self.max_height) != (-math.inf, math.inf):
            raise ValueError("min_height and max_height need a height_frame, such as base_link")

    def for_segmenter(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*MODEL_PARAMETERS, "min_confidence")}

    def topics_given(self) -> dict[str, str]:
        """The camera's topics that are not at their defaults."""
        usual = msgspec.structs.asdict(CameraParameters())
        return {name: ours for name in usual if (ours := getattr(self, name)) != usual[name]}

    def model_fingerprint(self) -> object:
        return fingerprint(open_model(self.model).path)

    def portable_model(self) -> str:
        """The model, as another process or machine can find it."""
        return self.model if self.model in shipped_models() else str(open_model(self.model).path)


FIXED_AT_START = (
    *CameraParameters.__struct_fields__,
    *("output_reliability", "sync_tolerance", "autostart", "cameras"),
)


def descriptions() -> dict[str, str]:
    hints = get_type_hints(Parameters, include_extras=True)
    return {name: hints[name].__metadata__[0].description for name in Parameters.__struct_fields__}


def check_parameters(
    values: dict[str, Any], origin: str = "Parameters"
) -> tuple[Parameters, dict[str, CameraParameters]]:
    """The node's parameters, and each camera's by name. A lone camera has the name ""."""
    own = {name: value for name, value in values.items() if not ROS_OWN.fullmatch(name)}
    names = convert({"cameras": own.get("cameras", [])}, Parameters, origin).cameras
    cameras = {}
    for name in names:
        if name in cameras or not re.fullmatch(NAME, name):
            raise SegRosError(f"{origin}: camera names must be distinct words, unlike '{name}'.")
        keys = [key for key in own if key.startswith(f"{name}.")]
        given = {key.partition(".")[2]: own.pop(key) for key in keys}
        given.setdefault("image_topic", f"{name}/image_raw")
        cameras[name] = convert(given, CameraParameters, f"{origin}, camera {name}")
    parameters = convert(own, Parameters, origin)
    return parameters, cameras or {"": parameters}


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
