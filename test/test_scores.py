import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli

from seg_ros.errors import SegRosError
from seg_ros.evaluation.metrics import ConfusionMatrix
from seg_ros.imaging.image_files import write_image
from seg_ros.sources.registry import open_dataset


def test_a_worked_example():
    matrix = ConfusionMatrix(["a", "b", "never seen"])
    matrix.add(np.uint8([[0, 0, 0, 1, 255]]), np.uint8([[0, 0, 1, 1, 2]]))
    scores = matrix.scores()
    assert scores.iou == {"a": pytest.approx(200 / 3), "b": 50, "never seen": None}
    assert (scores.miou, scores.pixel_accuracy) == (pytest.approx(175 / 3), 75)


@given(st.integers(0, 1000), st.integers(1, 4))
def test_frames_pool_before_they_are_scored(seed, frames):
    truth, predicted = np.random.default_rng(seed).choice(np.uint8([0, 1, 255]), (2, frames, 9, 9))
    matrix = ConfusionMatrix(["a", "b"])
    for pair in zip(truth, predicted, strict=True):
        matrix.add(*pair)
    is_true, is_predicted = truth == 1, (predicted == 1) & (truth != 255)
    iou = 100 * (is_true & is_predicted).sum() / (is_true | is_predicted).sum()
    assert matrix.scores().iou["b"] == pytest.approx(iou)


def test_evaluate_writes_its_scores_once(small_camvid, tmp_path):
    words = ("evaluate", "--dataset", "camvid", "--root", tmp_path, "--json", tmp_path / "s.json")
    text = cli(*words)
    scores = json.loads((tmp_path / "s.json").read_text())
    assert (scores["frames"], len(scores["iou"])) == (4, 11)
    assert scores["pixel_accuracy"] > 85
    assert f"{scores['miou']:.2f}" in text
    assert "already exists" in cli(*words, ok=False)


def test_other_classes_are_an_error_and_not_a_score(small_camvid, model_copy):
    card = model_copy / "model.yaml"
    card.write_text(card.read_text().replace("name: sky", "name: ceiling"))
    words = ("--dataset", "camvid", "--root", small_camvid, "--model", model_copy)
    assert "classes (ceiling," in cli("evaluate", *words, ok=False)


@pytest.mark.parametrize(
    ("name", "image", "message"),
    [
        ("test/extra.jpg", np.zeros((120, 160, 3)), "no partner.*extra.jpg"),
        ("test/0.jpg", np.zeros((120, 160, 3)), "share a name"),
        ("testannot/0.png", np.zeros((60, 80)), "0.png is 80x60, but its image is 160x120"),
        ("testannot/0.png", np.full((120, 160), 31), "0.png holds the value 31"),
        ("testannot/0.png", np.full((120, 160, 3), (128, 0, 0)), "not colours"),
    ],
)
def test_a_flawed_data_set_names_the_file(small_camvid, name, image, message):
    write_image(small_camvid / name, image.astype(np.uint8))
    with pytest.raises(SegRosError, match=message):
        list(open_dataset("camvid", small_camvid, "test"))
