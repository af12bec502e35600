"""What the first release wrote still opens. `test_training` resumes its checkpoint."""

import sys

import cv2
import numpy as np
import pytest
from in_process import cli
from support import ROOT, run

from seg_ros import Segmenter
from seg_ros.imaging.image_files import read_image, read_rgb
from seg_ros.models.folder import open_model
from seg_ros.models.ground import ground_of
from seg_ros.training.recipe import load_recipe

STORED = ROOT / "test" / "stored"
MODEL = STORED / "model_format_1"


@pytest.mark.parametrize(
    ("backend", "precision", "agreement"),
    [("cpu", "fp32", 0.999), ("torch", "fp32", 0.999), ("cpu", "int8", 0.95)],
)
def test_a_model_folder_gives_the_labels_that_it_gave(backend, precision, agreement):
    if backend == "torch":
        pytest.importorskip("torch")
    expected = read_image(STORED / "model_format_1_labels.png", cv2.IMREAD_UNCHANGED)
    result = Segmenter.load(MODEL, backend, precision)(
        read_rgb(STORED / "model_format_1_frame.png")
    )
    assert np.mean(result.labels == expected) > agreement
    assert np.bincount(expected.ravel()).min() > 0.05 * expected.size


def test_its_ground_is_found_by_name():
    assert ground_of(open_model(MODEL).card) == ["road"]


def test_models_shows_test_scores_and_never_validation_scores():
    shipped, own = cli("models", "lite_fpn_camvid", MODEL).split(str(MODEL))
    assert "test mIoU:  68.2 in INT8, on CamVid's 233 test frames" in shipped
    assert "84." not in shipped
    assert "test mIoU:  not recorded" in own
    assert f"{open_model(MODEL).card.validation_miou['fp32']:.1f}" not in own


def test_models_needs_no_torch_to_count_parameters():
    without_torch = "import sys; sys.modules['torch'] = None; import seg_ros.__main__"
    printed = run([sys.executable, "-c", without_torch, "models", "dscm_camvid"])
    assert "parameters: 0.64 M" in printed
    assert "licence:    CC BY-NC 4.0" in printed


def test_a_recipe_means_what_it_meant():
    recipe = load_recipe(str(STORED / "recipe_format_1.yaml"))
    assert recipe.network == open_model(MODEL).card.network
    assert (recipe.steps, recipe.learning_rate, recipe.loss.dice) == (60, 0.02, 0.25)
    assert (recipe.augmentation.crop, recipe.augmentation.depth.holes) == ((128, 96), 0.25)
