import subprocess
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli, command

torch = pytest.importorskip("torch")

from seg_ros import Segmenter
from seg_ros.errors import SegRosError
from seg_ros.evaluation.scoring import score
from seg_ros.imaging.frame import Frame, Size
from seg_ros.imaging.image_files import write_image
from seg_ros.imaging.scenes import room_frame
from seg_ros.networks.registry import build_network
from seg_ros.sources.registry import open_dataset
from seg_ros.training.augment import random_crop
from seg_ros.training.loop import fit
from seg_ros.training.losses import SegmentationLoss
from seg_ros.training.recipe import SHIPPED_RECIPES, Augmentation, Loss, load_recipe

TINY = [
    "input_size=[160, 120]",
    "augmentation.crop=[96, 96]",
    "network.arguments.blocks=[0, 0, 2]",
    "batch_size=4",
]


@given(st.integers(0, 1000))
def test_crops_keep_labels_on_their_pixels(seed):
    rng = np.random.default_rng(seed)
    labels = np.kron(rng.integers(0, 2, (6, 8)), np.ones((20, 20))).astype(np.uint8)
    rgb = np.dstack([labels * 255] * 3)
    frame = Frame(rgb, "", labels, labels.astype(np.float32))
    crop = random_crop(frame, Size(160, 120), Augmentation((96, 96)), 2, rng)
    cropped = crop.true_labels
    assert crop.depth[crop.rgb[..., 0] > 200].all()
    assert not crop.depth[crop.rgb[..., 0] < 50].any()
    shade = crop.rgb[..., 0].reshape(48, 2, 48, 2).mean((1, 3))
    assert (cropped[shade > 245] != 0).all()
    assert (cropped[shade < 10] != 1).all()
    assert np.mean(cropped != 255) > 0.9


def test_the_loss_is_torch_s_weighted_cross_entropy_plus_dice():
    torch.manual_seed(0)
    logits, weights = torch.randn(2, 3, 4, 4), torch.tensor([1.0, 2.0, 3.0])
    labels = torch.randint(0, 3, (2, 4, 4))
    labels[0, 0] = 255
    entropy = torch.nn.functional.cross_entropy(logits, labels, weights, ignore_index=255)
    soft = logits.softmax(1).permute(0, 2, 3, 1)[labels != 255]
    hard = torch.nn.functional.one_hot(labels[labels != 255])
    dice = 1 - (2 * (soft * hard).sum(0) / (soft + hard).sum(0)).mean()
    criterion = SegmentationLoss(Loss(dice=0.5), weights)
    assert criterion(logits, labels).item() == pytest.approx((entropy + dice / 2).item())
    assert criterion(logits, torch.full_like(labels, 255)) == 0


@pytest.mark.parametrize("optimizer", ["muon", "adamw", "sgd"])
def test_a_resumed_run_ends_with_the_same_weights(small_camvid, tmp_path, optimizer):
    settings = ["steps=6", "validate_every=3", f"optimizer={optimizer}"]
    recipe = load_recipe("dscm_camvid", [*TINY, *settings])

    def train(checkpoint, validate=lambda: 0.0, seed=0):
        torch.manual_seed(seed)
        network = build_network(recipe.network, 11)
        fit(network, recipe, open_dataset("camvid", small_camvid, "train"), checkpoint, validate)
        return network.state_dict()

    with pytest.raises(ZeroDivisionError):
        train(tmp_path / "stopped", lambda: 1 / 0)
    torch.testing.assert_close(train(tmp_path / "stopped", seed=1), train(tmp_path / "whole"))


def test_a_killed_command_resumes_and_ends_with_a_model(small_camvid, tmp_path):
    output = tmp_path / "my model"
    words = ["train", "dscm_camvid", "--root", small_camvid, "-o", output, *TINY]
    words += ["steps=90", "validate_every=30"]
    with subprocess.Popen(command(*words)) as process:
        while process.poll() is None and not (output / "checkpoint.safetensors").exists():
            time.sleep(0.02)
        process.kill()
    assert "seed was 0" in cli(*words, "seed=1", ok=False)
    assert "Resuming at step" in cli(*words)

    segmenter = Segmenter.load(output, "cpu", "fp32")
    scores = score(segmenter, open_dataset("camvid", small_camvid, "val"))
    assert scores.pixel_accuracy > 60
    assert scores.miou == pytest.approx(segmenter.model.card.validation_miou["fp32"], abs=0.01)
    assert "already exists" in cli(*words, ok=False)


def test_dfe_trains_on_depth_and_ends_with_a_model(tmp_path):
    for number in range(4):
        frame = room_frame(number, number, Size(128, 96))
        depth = (frame.depth * 1000).astype(np.uint16)
        for name, image in (
            ("rgb", frame.rgb),
            ("depth", depth),
            ("labels_40", frame.true_labels + 1),
        ):
            write_image(tmp_path / "train" / name / f"{number}.png", image)
    settings = ["network.arguments.pretrained=false", "network.arguments.frozen_stages=0"]
    settings += ["input_size=[128, 96]", "augmentation.crop=[96, 96]", "batch_size=4", "steps=60"]
    cli("train", "dfe_nyuv2", "--root", tmp_path, "-o", tmp_path / "model", *settings)
    segmenter = Segmenter.load(tmp_path / "model", "cpu")
    assert segmenter.model.card.uses_depth
    assert not segmenter.model.has_int8
    assert score(segmenter, open_dataset("nyuv2", tmp_path, "train")).pixel_accuracy > 65


@pytest.mark.parametrize("path", sorted(SHIPPED_RECIPES.iterdir()), ids=lambda path: path.stem)
def test_shipped_recipes_take_overrides(path):
    recipe = load_recipe(path.stem, ["learning_rate=1e-3", "loss.dice=0"])
    assert (recipe.learning_rate, recipe.loss.dice) == (0.001, 0)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("step=5", "mean 'steps'"),
        ("loss.dic=1", "mean 'dice'"),
        ("steps=0", ">= 1"),
        ("5", "key=value"),
    ],
)
def test_bad_overrides_name_the_cause(override, message):
    with pytest.raises(SegRosError, match=message):
        load_recipe("dscm_camvid", [override])
