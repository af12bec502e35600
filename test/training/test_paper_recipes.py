"""A `_paper` recipe does what its file says, and nothing that was tuned for robots."""

from contextlib import closing

import msgspec
import numpy as np
import pytest
from support import train

torch = pytest.importorskip("torch")

from torch.nn import functional

from seg_ros import Segmenter
from seg_ros.datasets.registry import open_dataset
from seg_ros.imaging.frame import Size
from seg_ros.support.typed_yaml import read_mapping
from seg_ros.training import model_export
from seg_ros.training.data.array_file import ArrayFile
from seg_ros.training.data.frame_cache import FrameCache
from seg_ros.training.data.samples import Samples
from seg_ros.training.optimization.losses import SegmentationLoss, edges_of
from seg_ros.training.recipe import SHIPPED_RECIPES, load_recipe

PAPERS = sorted(path.stem for path in SHIPPED_RECIPES.glob("*_paper*"))

# All that a paper's recipe may inherit. A new key belongs here with the value that turns it off,
# and in PLAIN_DEFAULTS too if its default is another.
INHERITED = {
    **dict.fromkeys(["depth_scale", "branch_blocks"], None),
    **dict.fromkeys(["start_from", "backbone_from", "teacher.model", "teacher.recipe"], ""),
    **dict.fromkeys(["mixed_precision", "int8", "score_precisions"], False),
    **dict.fromkeys(["edge_head", "learn_validation", "augmentation.flip"], False),
    **dict.fromkeys(["warmup", "weight_average", "keep_start", "cached_crops", "seed"], 0),
    **dict.fromkeys(["backbone_rate", "temperature"], 1),
    **{f"augmentation.{name}": 0 for name in ("colour", "saturation", "noise", "degrade", "harsh")},
    **{f"augmentation.{name}": 0 for name in ("stretch", "tilt", "rendered", "close_up", "paste")},
    **{f"augmentation.other_{name}": 0 for name in ("ground", "obstacles")},
    **{f"augmentation.depth.{name}": 0 for name in ("smoothing", "holes", "noise", "absent")},
    "augmentation.depth.limited_range": 0,
    "augmentation.scale": (1, 1),
    **{f"loss.{name}": 0 for name in ("class_balance", "dice", "edge_balance")},
    **{f"loss.{name}": 1 for name in ("obstacle_weight", "hardest", "edges", "label_stride")},
    "loss.coarse": 0.4,
    "frozen_start.share": 0,
    "frozen_start.learning_rate": None,
    "frozen_start.batch_size": None,
    **{f"augmentation.{name}": 0 for name in ("class_mix", "markings")},
    "ground_classes": [],
    "then": [],
    "float_activations": [],
    "schedule": "linear",
}
CHANGE_NO_WEIGHT = ("validate_every", "teacher.", "unlabelled.")  # with no teacher and no footage


def flat(values, prefix=""):
    for name, value in values.items():
        if isinstance(value, dict):
            yield from flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


@pytest.mark.parametrize("name", PAPERS)
def test_it_inherits_only_what_is_listed_as_plain(name):
    stated = dict(flat(read_mapping(SHIPPED_RECIPES / f"{name}.yaml")))
    for key, value in flat(msgspec.to_builtins(load_recipe(name))):
        if key not in stated and (key in INHERITED or not key.startswith(CHANGE_NO_WEIGHT)):
            assert (key, value) in INHERITED.items()


def test_replacing_a_whole_group_brings_no_robot_default_back():
    settings = load_recipe("dfe_nyuv2_paper", ["augmentation={depth: {holes: 0.2}}"]).augmentation
    assert (settings.close_up, settings.depth.smoothing, settings.depth.holes) == (0, 0, 0.2)


@pytest.fixture
def first_crops(rooms, tmp_path):
    """Eight crops of the whole frame, and the frame."""

    def make(name, *settings):
        dataset = open_dataset("folder", rooms, "val")
        recipe = load_recipe(
            name, ["input_size=[128, 96]", "augmentation.crop=[128, 96]", *settings]
        )
        with closing(ArrayFile(tmp_path)) as store:
            samples = Samples(FrameCache(dataset, Size(128, 96), store), recipe, True, ["floor"])
            return [samples[number] for number in range(8)], dataset.frame(0)

    return make


def test_plain_crops_are_the_frames_themselves(first_crops):
    crops, frame = first_crops("edge_segnet_camvid_paper")
    for crop in crops:
        expected = {"image": frame.rgb, "depth": frame.depth}, frame.true_labels
        np.testing.assert_equal(crop, expected)


def test_saturation_keeps_each_pixel_s_brightness(first_crops):
    settings = ["augmentation.flip=false", "augmentation.noise=0"]
    crops, frame = first_crops("class_centre_cityscapes_paper", *settings)
    changes = np.array([inputs["image"] - frame.rgb.astype(float) for inputs, _ in crops])
    assert np.abs(changes).mean() > 1
    assert np.percentile(np.abs(changes @ [0.299, 0.587, 0.114]), 99) <= 0.5


def test_noise_is_up_to_its_setting(first_crops):
    settings = ["augmentation.flip=false", "augmentation.saturation=0"]
    crops, frame = first_crops("class_centre_cityscapes_paper", *settings)
    spreads = [np.std(inputs["image"] - frame.rgb.astype(float)) for inputs, _ in crops]
    assert min(spreads) < 5 < max(spreads) < 10.1


def test_edge_segnet_s_loss_is_two_plain_cross_entropies():
    torch.manual_seed(0)
    outputs = {"logits": torch.randn(2, 3, 8, 8), "edge_logits": torch.randn(2, 1, 8, 8)}
    labels = torch.zeros(2, 8, 8, dtype=torch.long)
    labels[0, 5:] = 2
    expected = functional.cross_entropy(outputs["logits"], labels)
    expected += functional.binary_cross_entropy_with_logits(
        outputs["edge_logits"][:, 0], edges_of(labels).float()
    )
    criterion = SegmentationLoss(load_recipe("edge_segnet_camvid_paper").loss, torch.ones(3))
    torch.testing.assert_close(criterion(outputs, labels), expected)


@pytest.mark.slow
def test_it_ends_with_no_scoring_and_its_model_runs_in_fp32(rooms, tmp_path, monkeypatch):
    monkeypatch.setattr(model_export, "CpuBackend", None)
    narrow = [4, 4, 4, 4, 4]
    settings = [f"network.arguments.{name}={narrow}" for name in ("widths", "edge_widths")]
    settings += ["network.arguments.depths=[1, 1, 1, 1, 1]", "network.arguments.fusion_widths=[4]"]
    settings += ["dataset=folder", "steps=2", "augmentation.crop=[120, 88]"]
    train("edge_segnet_camvid_paper", rooms, tmp_path, *settings)

    frame = open_dataset("folder", rooms, "val").frame(0)
    for size in ("480x360", "64x32"):  # one that it pads, and one that it does not
        exported, eager = (Segmenter.load(tmp_path, b, input_size=size) for b in ("cpu", "torch"))
        assert (exported.backend.precision, str(exported.input_size)) == ("fp32", size)
        np.testing.assert_allclose(
            exported.segment(frame).logits, eager.segment(frame).logits, atol=0.02
        )
