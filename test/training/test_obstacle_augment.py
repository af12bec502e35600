"""The training crops that teach what is not ground."""

import cv2
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import TINY, train

pytest.importorskip("torch")

from seg_ros.cli.main import app
from seg_ros.errors import SegRosError
from seg_ros.imaging.frame import Frame, Size
from seg_ros.models.folder import open_model
from seg_ros.training import one_network
from seg_ros.training.data.augment import class_mix
from seg_ros.training.data.obstacle_augment import (
    close_up,
    with_markings,
    with_obstacle,
    with_other_surface,
)
from seg_ros.training.recipe import load_recipe, teacher_recipe

IS_GROUND = np.arange(256) == 0
CROP = Size(96, 64)
SEEDS = st.integers(0, 10**6)


def blocks(rng, classes):
    """Each pixel's red is 40 times its class, and its depth grows by 1 m a column."""
    labels = np.kron(rng.choice(classes, (3, 4)), np.ones((40, 40))).astype(np.uint8)
    depth = np.tile(2 + np.arange(160, dtype=np.float32), (120, 1))
    return Frame(np.dstack([labels * 40] * 3), "", labels, depth)


@given(SEEDS)
def test_a_close_up_holds_no_ground_and_is_as_much_nearer_as_it_is_larger(seed):
    rng = np.random.default_rng(seed)
    near = close_up(blocks(rng, [0, 1, 2]), IS_GROUND, CROP, rng)
    assume(near)
    assert Size.of(near.rgb) == Size.of(near.true_labels) == Size.of(near.depth) == CROP
    assert near.true_labels.min() > 0
    assert near.rgb.min() >= 40
    # Neighbouring columns were 1 m apart, so their step is the factor that depth shrank by.
    columns = np.unique(near.depth)
    shrunk_by = np.diff(columns).min()
    across = (columns[-1] - columns[0]) / shrunk_by + 1
    assert shrunk_by == pytest.approx(across / CROP.width, rel=0.02)


def test_there_is_no_close_up_of_ground_or_of_the_unlabelled():
    rng = np.random.default_rng(0)
    assert close_up(blocks(rng, [0]), IS_GROUND, CROP, rng) is None
    assert close_up(blocks(rng, [255]), IS_GROUND, CROP, rng) is None


@given(SEEDS)
def test_pasted_pixels_carry_their_source_s_labels(seed):
    rng = np.random.default_rng(seed)
    crop, source = blocks(rng, [0, 0, 1]), blocks(rng, [0, 3, 5, 5])
    pasted = with_obstacle(crop, source, IS_GROUND, rng)
    changed = pasted.true_labels != crop.true_labels
    inside = cv2.erode(changed.view(np.uint8), np.ones((3, 3))).astype(bool)  # less its soft rim
    assume(inside.any())
    assert set(np.unique(pasted.true_labels[changed])) <= {3, 5}
    # The crop is no brighter than 40. Blurred rims lie between the classes' own reds.
    red = pasted.rgb[..., 0]
    assert (pasted.true_labels[red > 180] == 5).all()
    assert (pasted.true_labels[red < 10] <= 1).all()
    error = np.abs(red - 40.0 * pasted.true_labels)[inside]
    assert np.mean(error < 3) > 0.5
    assert error.max() <= 61  # where four blocks meet


@given(SEEDS)
def test_mixed_classes_keep_their_own_colour_and_depth(seed):
    rng = np.random.default_rng(seed)
    crop, other = blocks(rng, [0, 1]), blocks(rng, [2, 3, 4, 5])
    other.depth[:] = 0.5
    mixed = class_mix(crop, other, rng)
    assert np.array_equal(mixed.rgb[..., 0], 40 * mixed.true_labels)
    assert np.array_equal(mixed.depth == 0.5, mixed.true_labels > 1)
    for taken in set(np.unique(mixed.true_labels)) - {0, 1}:
        assert np.array_equal(mixed.true_labels == taken, other.true_labels == taken)


def test_markings_are_painted_on_the_ground_alone():
    rng = np.random.default_rng(0)
    crops = [blocks(rng, [0, 1]) for _ in range(20)]
    changed = np.array([(with_markings(c, IS_GROUND, rng).rgb != c.rgb).any(2) for c in crops])
    is_ground = np.array([crop.true_labels == 0 for crop in crops])
    assert 0.01 < changed[is_ground].mean() < 0.5
    assert not changed[~is_ground].any()


@given(SEEDS)
def test_other_ground_changes_only_the_ground_s_colours(seed):
    rng = np.random.default_rng(seed)
    crop = blocks(rng, [0, 1])
    other = with_other_surface(crop, np.full_like(crop.rgb, 150), IS_GROUND, rng)
    assert np.array_equal((other.rgb != crop.rgb).any(2), crop.true_labels == 0)
    assert np.array_equal(other.true_labels, crop.true_labels)
    assert np.array_equal(other.depth, crop.depth)


def test_obstacle_weight_multiplies_all_classes_but_ground(
    rooms, tmp_path, monkeypatch, unexported
):
    weights, loss = [], one_network.SegmentationLoss
    monkeypatch.setattr(
        one_network, "SegmentationLoss", lambda s, w: weights.append(w) or loss(s, w)
    )
    for weight in (1, 3):
        train("dscm_folder", rooms, tmp_path, "steps=1", f"loss.obstacle_weight={weight}")
    assert (weights[1] / weights[0]).tolist() == pytest.approx([3, 1, 3])  # wall, floor, other


@pytest.mark.slow
def test_train_stores_the_ground_classes_and_says_which_they_are(rooms, tmp_path, capsys):
    shape = "network.arguments={widths: [4, 6, 8], blocks: [0, 0, 0]}"
    words = ["train", "dscm_camvid_short", "--root", str(rooms), "-o", str(tmp_path), *TINY, shape]
    words += ["dataset=folder", "steps=1", "int8=false", "--ground-classes", "Other, floor"]
    app(words, standalone_mode=False)
    assert open_model(tmp_path).card.ground_classes == ["floor", "other"]
    printed = capsys.readouterr()
    assert "drive on: floor, other." in printed.err
    assert "labelled in 1 held-out frame." in printed.out


def test_a_teacher_takes_its_student_s_ground():
    student = load_recipe("lite_fpn_folder", ["ground_classes=[lawn]"])
    assert teacher_recipe(student, with_depth=False).ground_classes == ["lawn"]


def test_a_model_whose_every_class_is_ground_is_refused(rooms, tmp_path):
    with pytest.raises(SegRosError, match="would call everything ground"):
        train("dscm_folder", rooms, tmp_path, "steps=1", "ground_classes=[wall, floor, other]")
