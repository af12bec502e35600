"""A recipe: everything that decides a training run, apart from where the data lies."""

import copy
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from seg_ros.errors import SegRosError, unknown_choice
from seg_ros.models.card import IMPORTED, NetworkSpec, Side
from seg_ros.models.folder import open_model
from seg_ros.support.typed_yaml import convert, parse_yaml, read_mapping

SHIPPED_RECIPES = Path(__file__).parent / "recipes"
FROZEN_TEACHER = "class_centre_folder"
MODEL_KEYS = ("start_from", "backbone_from")
CLEARED_BY_NOTHING = (*MODEL_KEYS, "teacher.model", "teacher.recipe")  # with nothing after the =
FIRST_RUN_KEYS = (*MODEL_KEYS, "then", "dataset", "defaults")

# What `defaults: plain` puts in place of the defaults below, which were tuned for robots.
PLAIN_DEFAULTS: dict[str, Any] = {
    "optimizer": "sgd",
    "weight_decay": 0,
    "warmup": 0,
    "mixed_precision": False,
    "int8": False,
    "score_precisions": False,
    "temperature": 1,
    "augmentation": {
        "scale": [1, 1],
        "flip": False,
        "colour": 0,
        "degrade": 0,
        "close_up": 0,
        "depth": {"smoothing": 0, "holes": 0, "noise": 0, "limited_range": 0, "absent": 0},
    },
    "loss": {"class_balance": 0, "dice": 0, "edge_balance": 0, "label_stride": 1},
}

Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[float, Meta(gt=0)]
NonNegative = Annotated[float, Meta(ge=0)]


class DepthSensor(msgspec.Struct, frozen=True):
    """The share of samples that get each fault."""

    smoothing: Share = 0.5
    holes: Share = 0.5
    noise: Share = 0.4
    limited_range: Share = 0.15
    absent: Share = 0.05


class Augmentation(msgspec.Struct, frozen=True):
    """How frames are changed at random into training crops."""

    crop: tuple[Side, Side] = (384, 288)
    scale: tuple[Positive, Positive] = (0.75, 1.6)
    flip: bool = True
    colour: Share = 0.3
    saturation: Share = 0.0
    noise: Annotated[float, Meta(ge=0, le=255)] = 0.0
    degrade: Share = 0.15
    harsh: Share = 0.0
    stretch: Share = 0.0
    tilt: Annotated[float, Meta(ge=0, le=180)] = 0.0
    rendered: Share = 0.0
    close_up: Share = 0.1
    class_mix: Share = 0.0
    paste: Share = 0.0
    markings: Share = 0.0
    other_ground: Share = 0.0
    other_obstacles: Share = 0.0
    depth: DepthSensor = DepthSensor()


class Loss(msgspec.Struct, frozen=True):
    """The terms of the loss, and their weights."""

    class_balance: Share = 0.25
    obstacle_weight: Positive = 1.0
    dice: NonNegative = 0.5
    hardest: Annotated[float, Meta(gt=0, le=1)] = 1.0
    coarse: NonNegative = 0.4
    edges: NonNegative = 1.0
    edge_balance: Share = 1.0
    label_stride: Literal[1, 2, 4] = 2


class Teaching(msgspec.Struct, frozen=True):
    """The teacher is a `model`, or else what a `recipe` makes of the same data."""

    model: str = ""
    recipe: str = ""
    weight: NonNegative = 1.0
    softness: Positive = 2.0
    hints: NonNegative = 0.0


class Unlabelled(msgspec.Struct, frozen=True):
    """How many unlabelled frames to take, and how they mix with the labelled ones."""

    frames: Annotated[int, Meta(ge=0, le=20_000)] = 1000
    labelled_share: Annotated[float, Meta(ge=0, le=0.9)] = 0.15
    min_confidence: Share = 0.0
    distil: bool = False


class FrozenStart(msgspec.Struct, frozen=True):
    """A first phase in which pretrained backbones stand still. What is unset is the recipe's."""

    share: Share = 0.0
    learning_rate: Positive | None = None
    batch_size: Count | None = None


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    """The network, the data and the settings of a training run."""

    defaults: Literal["robot", "plain"] = "robot"
    network: NetworkSpec
    dataset: str
    depth_scale: Positive | None = None
    input_size: tuple[Side, Side]
    ground_classes: list[str] = []
    description: str = ""
    licence: str = ""
    steps: Count = 10_000
    batch_size: Count = 8
    optimizer: Literal["muon", "adamw", "sgd"] = "muon"
    learning_rate: Positive = 0.004
    backbone_rate: NonNegative = 1.0
    weight_decay: NonNegative = 0.1
    warmup: Share = 0.02
    mixed_precision: bool = True
    int8: bool = True
    float_activations: list[str] = []
    score_precisions: bool = True
    validate_every: Count = 1000
    seed: Annotated[int, Meta(ge=0)] = 0
    augmentation: Augmentation = Augmentation()
    loss: Loss = Loss()
    start_from: str = ""
    keep_start: Annotated[float, Meta(ge=0, lt=1)] = 0.0
    backbone_from: str = ""
    branch_blocks: bool | None = None
    edge_head: bool = False
    schedule: Literal["linear", "cosine", "constant"] = "linear"
    frozen_start: FrozenStart = FrozenStart()
    weight_average: Annotated[float, Meta(ge=0, lt=1)] = 0.0
    teacher: Teaching = Teaching()
    unlabelled: Unlabelled = Unlabelled()
    cached_crops: Annotated[int, Meta(ge=0)] = 0
    learn_validation: bool = False
    temperature: Positive | None = None
    then: "list[Recipe]" = []  # later runs. A file gives only what differs from the first


def load_recipe(name_or_path: str, overrides: Sequence[str] = ()) -> Recipe:
    shipped = {path.stem: path for path in sorted(SHIPPED_RECIPES.glob("*.yaml"))}
    path = shipped.get(name_or_path, Path(name_or_path).expanduser())
    if not path.is_file():
        raise SegRosError(f"{unknown_choice('recipe', name_or_path, shipped)} Or give a YAML file.")
    values = read_mapping(path)
    if name_or_path in shipped and f"dataset={values['dataset']}" not in overrides:
        _forget_its_data_set(values, overrides)
    if any(re.match("start_from=.", override) for override in overrides):
        values.pop("backbone_from", None)  # that model brings its own
    for override in overrides:
        _apply(override, values)
    if values.get("start_from") and values.get("backbone_from"):
        raise SegRosError("start_from brings a backbone too, so it cannot go with backbone_from.")
    if values.get("start_from"):
        _inherit_network(values)
    if values.get("defaults") == "plain":
        values = _filled(values, PLAIN_DEFAULTS)
    if isinstance(values.get("then"), list):  # or else `convert` says what is wrong with it
        values["then"] = [_later_run(values, changes, overrides) for changes in values["then"]]
    return convert(values, Recipe, f"Recipe {name_or_path}")


def _later_run(first: dict[str, Any], changes: Any, overrides: Sequence[str]) -> dict[str, Any]:
    if not isinstance(changes, dict) or changes.keys() & FIRST_RUN_KEYS:
        raise SegRosError(
            "Each entry of then must be settings such as {steps: 500}, and none of "
            f"{', '.join(FIRST_RUN_KEYS)}."
        )
    shared = {name: value for name, value in first.items() if name not in (*MODEL_KEYS, "then")}
    values = copy.deepcopy(_filled(changes, shared))
    for override in overrides:
        if override.partition("=")[0] not in FIRST_RUN_KEYS:
            _apply(override, values)
    return values


def teacher_recipe(student: Recipe, with_depth: bool) -> Recipe:
    """It takes the student's data, and never more steps, so that a short trial stays short."""
    overrides = [f"dataset={student.dataset}"]
    if with_depth and not student.teacher.recipe:
        overrides.append("network.arguments.depth=true")
    name = student.teacher.recipe or FROZEN_TEACHER
    recipe = load_recipe(name, overrides)
    if recipe.teacher != Teaching() or recipe.then:
        raise SegRosError(
            f"The teacher's recipe, {name}, cannot have a teacher of its own, or later runs."
        )
    return msgspec.structs.replace(
        recipe,
        steps=min(recipe.steps, student.steps),
        licence=recipe.licence or student.licence,
        depth_scale=student.depth_scale,
        ground_classes=student.ground_classes or recipe.ground_classes,
    )


def _forget_its_data_set(values: dict[str, Any], overrides: Sequence[str]) -> None:
    """With other data, a shipped recipe's credits, scenes, models and later runs are wrong."""
    if any(override.startswith("dataset=") for override in overrides):
        if values.pop("backbone_from", ""):  # ImageNet's, which takes its place, has to adapt
            values["network"]["arguments"].pop("frozen_stages", None)
        if values.get("teacher", {}).get("model"):  # it knows only that data's classes
            del values["teacher"]
        values.pop("unlabelled", None)
        values |= {"description": "", "licence": "", "ground_classes": [], "then": []}
        values.get("augmentation", {}).pop("rendered", None)


def _inherit_network(values: dict[str, Any]) -> None:
    """What the recipe leaves unsaid about the network is as in the model that it starts from."""
    start, given = open_model(str(values["start_from"])), values.setdefault("network", {})
    if not isinstance(given, dict) or not isinstance(given.get("arguments", {}), dict):
        return  # `convert` says what is wrong with it
    spec = start.card.network
    if spec.name == IMPORTED:
        raise SegRosError(f"start_from: {start.name} was imported, and has no weights to train.")
    if given.setdefault("name", spec.name) != spec.name:
        raise SegRosError(f"start_from: {start.name} is a {spec.name}, not a {given['name']}.")
    given["arguments"] = spec.arguments | given.get("arguments", {})


def _filled(values: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    filled = defaults | values
    for name, default in defaults.items():
        if isinstance(default, dict) and isinstance(filled[name], dict):
            filled[name] = _filled(filled[name], default)
    return filled


def _apply(override: str, values: dict[str, Any]) -> None:
    key, equals, text = override.partition("=")
    if not equals:
        raise SegRosError(f"'{override}' is not key=value, such as steps=2000 or loss.dice=0.")
    *groups, name = key.split(".")
    for group in groups:
        values = values.setdefault(group, {})
        if not isinstance(values, dict):
            raise SegRosError(f"Cannot set '{key}': '{group}' is not a group of settings.")
    values[name] = (
        "" if not text and key in CLEARED_BY_NOTHING else parse_yaml(text, f"'{override}'")
    )
