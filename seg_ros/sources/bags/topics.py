"""Finding a bag's camera among its topics."""

import posixpath
from typing import Any, NamedTuple

from seg_ros.errors import SegRosError
from seg_ros.imaging.messages import sibling_info_topic
from seg_ros.sources.bags import types
from seg_ros.sources.bags.bag import Bag, Topic

IMAGE_TYPES = (types.IMAGE, types.COMPRESSED_IMAGE)
RESULT_NAMES = ("mask", "color_mask", "confidence", "overlay", "gate", "edges", "legend")


class Camera(NamedTuple):
    colour: Topic
    depth: Topic | None


def find_camera(bag: Bag, image: str, depth: str, with_depth: bool, labels: str = "") -> Camera:
    """`image` and `depth` are topic names. An empty one is found, if there is just one choice."""
    firsts = {}
    if not image or (with_depth and not depth):
        firsts = {topic.name: bag.first(topic) for topic in _candidates(bag, labels)}
    depths = [name for name, message in firsts.items() if message and _is_depth(name, message)]
    colours = [name for name in firsts if name not in depths]
    colour = image_topic(bag, image or _only(bag, colours, "camera", "image"))
    if with_depth and not depth and depths:
        frame_id = getattr(getattr(bag.first(colour), "header", None), "frame_id", None)
        aligned = [name for name in depths if firsts[name].header.frame_id == frame_id]
        depth = _only(bag, aligned or depths, "depth", "depth")
    return Camera(colour, image_topic(bag, depth) if depth else None)


def image_topic(bag: Bag, name: str) -> Topic:
    """As in the node, a compressed topic stands in for a missing raw one."""
    for suffix in ("", "/compressedDepth", "/compressed"):
        topic = bag.topic(name.rstrip("/") + suffix)
        if topic and topic.type in IMAGE_TYPES:
            return topic
    raise SegRosError(f"{bag.path} has no images on {name}. Its image topics: {_listed(bag)}.")


def info_topic(bag: Bag, images: Topic, given: str = "") -> Topic | None:
    topic = bag.topic(given or sibling_info_topic(images.name))
    return topic if topic and topic.type == types.CAMERA_INFO else None


def label_info_topic(bag: Bag, masks: str) -> Topic | None:
    topic = bag.topic(posixpath.join(posixpath.dirname(sibling_info_topic(masks)), "label_info"))
    return topic if topic and topic.type == types.LABEL_INFO else None


def _candidates(bag: Bag, labels: str) -> list[Topic]:
    """Not a model's results, and not a second form of the same images."""
    images = {topic.name: topic for topic in _image_topics(bag)}

    def is_camera(name: str) -> bool:
        base = name.removesuffix("/compressedDepth").removesuffix("/compressed")
        better = {base, f"{base}/compressedDepth"} if name.endswith("/compressed") else {base}
        is_result = posixpath.basename(base) in RESULT_NAMES and label_info_topic(bag, name)
        is_labels = labels.strip("/") in (name[1:], base[1:])
        return not (is_result or is_labels or (better - {name}) & images.keys())

    return [topic for name, topic in images.items() if is_camera(name)]


def _image_topics(bag: Bag) -> list[Topic]:
    return [topic for topic in bag.topics if topic.type in IMAGE_TYPES and topic.count]


def _listed(bag: Bag) -> str:
    return ", ".join(topic.name for topic in _image_topics(bag)) or "none"


def _is_depth(name: str, message: Any) -> bool:
    form = (getattr(message, "format", "") or getattr(message, "encoding", "")).lower()
    if form.startswith("mono16"):
        return "depth" in name.lower()
    return form.startswith(("16uc1", "32fc1")) or "compresseddepth" in form


def _only(bag: Bag, names: list[str], kind: str, option: str) -> str:
    if not names:
        raise SegRosError(f"{bag.path} has no {kind} topic. Its image topics: {_listed(bag)}.")
    if len(names) > 1:
        raise SegRosError(
            f"{bag.path} has several {kind} topics: {', '.join(names)}. "
            f"Choose with --{option}-topic, or in a launch with {option}_topic:=."
        )
    return names[0]
