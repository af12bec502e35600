"""Each shipped model gives what it gave when it was measured.

A new one needs a line in TEST_MIOU, and `python test/helpers/pinned_labels.py NAME`.
"""

import cv2
import ground_data
import ground_hazards
import numpy as np
import pytest
from pinned_labels import labels_and_confidence, stored_path

from seg_ros import Segmenter
from seg_ros.datasets.registry import open_dataset
from seg_ros.evaluation.scoring import score
from seg_ros.imaging.image_files import read_image, write_image
from seg_ros.models.folder import open_model, shipped_models
from seg_ros.runtime.backends.cpu import usable_precisions

TOLERANCE = 0.3
# In FP32. The other precisions differ between CPUs, and stay within the tolerance on each.
TEST_MIOU = {
    "class_centre_camvid": 66.5,
    "deeplab_dbb_camvid": 65.49,
    "dfe_nyuv2": 47.1,
    "dscm_camvid": 65.85,
    "edge_segnet_camvid": 58.72,
    "lite_fpn_camvid": 68.48,
    "lite_fpn_ground": 98.17,
}


@pytest.fixture
def test_split(name, data, request):
    """Of the data that the model is named after."""
    dataset = name.rpartition("_")[2]
    if dataset == "ground":
        return request.getfixturevalue("ground_test_split")
    return open_dataset(dataset, data / dataset, "test")


@pytest.fixture(scope="module")
def ground_test_split(data, tmp_path_factory):
    """As `tools/ground_data.py` writes it."""
    root = tmp_path_factory.mktemp("ground")
    (root / "classes.txt").write_text(ground_data.CLASSES)
    for site in sorted((data / "ground").iterdir()):
        for split, frame in ground_data.site_frames(site):
            if split == "test":
                write_image(root / "test" / "images" / f"{frame.name}.jpg", frame.rgb)
                write_image(root / "test" / "masks" / f"{frame.name}.png", frame.true_labels)
    return open_dataset("folder", root, "test")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "precision"),
    [(name, each) for name in shipped_models() for each in usable_precisions(open_model(name))],
)
def test_its_score_on_the_test_split(name, precision, test_split):
    miou = score(Segmenter.load(name, "cpu", precision), test_split).miou
    assert miou == pytest.approx(TEST_MIOU[name], abs=TOLERANCE)


@pytest.mark.parametrize("name", shipped_models())
def test_its_card_claims_that_score(name):
    claims = list(open_model(name).card.test_miou.values())
    assert claims
    assert claims == pytest.approx([TEST_MIOU[name]] * len(claims), abs=TOLERANCE)


@pytest.mark.parametrize("name", shipped_models())
def test_its_labels_on_rendered_frames(name):
    expected = read_image(stored_path(name), cv2.IMREAD_UNCHANGED)
    assert np.bincount(expected.ravel()).max() < 0.9 * expected.size
    labels, confidence = labels_and_confidence(name, "fp32")
    assert np.mean(labels == expected) > 0.999
    sure = confidence > 200  # rounding may tip the rest, such as a street model's guess at a room
    assert sure.mean() > 0.3
    for precision in set(usable_precisions(open_model(name))) - {"fp32"}:
        labels, _ = labels_and_confidence(name, precision)
        assert np.mean(labels[sure] == expected[sure]) > 0.99, precision


def test_edges_are_thin_lines_along_the_true_boundaries(data):
    segmenter = Segmenter.load("edge_segnet_camvid")
    for frame in open_dataset("camvid", data / "camvid", "val").spread(3):
        lines = segmenter(frame.rgb).edges > 25
        near = cv2.morphologyEx(frame.true_labels, cv2.MORPH_GRADIENT, np.ones((7, 7))) > 0
        assert 0.01 < lines.mean() < 0.06
        assert cv2.erode(lines.view(np.uint8), np.ones((3, 3))).sum() < 0.02 * lines.sum()
        assert near[lines].mean() > 0.8


def test_the_ground_model_keeps_off_stairs(ground_test_split):
    segmenter, rng = Segmenter.load("lite_fpn_ground"), np.random.default_rng(0)
    called_ground = []
    for frame in ground_test_split.spread(12):
        drawn = ground_hazards.with_stairs(frame, rng)
        was_ground = (frame.true_labels == 0) & (drawn.true_labels != 0)
        called_ground.append(segmenter(drawn.rgb).labels[was_ground] == 0)
    assert np.concatenate(called_ground).mean() < 0.05


def test_together_they_stay_small():
    sizes = [file.stat().st_size for path in shipped_models().values() for file in path.iterdir()]
    assert max(sizes) < 16e6
    assert sum(sizes) < 48e6
