import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seg_ros.datasets.annotations.masks import Legend
from seg_ros.datasets.dataset import Sample
from seg_ros.datasets.registry import open_dataset
from seg_ros.errors import SegRosError
from seg_ros.imaging.blindness import why_blind
from seg_ros.imaging.degrading import blurred, darkened, noisy, smeared
from seg_ros.imaging.frame import Size
from seg_ros.imaging.image_files import read_rgb, write_image
from seg_ros.imaging.sharpness import sharpness
from seg_ros.labelling.picking import BLURRED, Candidate, pick
from seg_ros.sources.sampling import Footage
from seg_ros.synthetic.street import Street

THINGS = np.eye(8)


def showing(*things, doubt=1.0, sharp=1.0):
    return Candidate(THINGS[list(things)], np.full(len(things), doubt), sharp)


@given(st.lists(st.lists(st.integers(0, 7), min_size=1, max_size=5), min_size=1, max_size=30))
def test_the_picks_show_everything_and_each_shows_something_new(frames):
    seen = set()
    for index in pick([showing(*each) for each in frames], [], 8):
        assert set(frames[index]) - seen
        seen |= set(frames[index])
    assert seen == {thing for each in frames for thing in each}


def test_doubt_sharpness_and_earlier_labels_decide():
    assert pick([showing(0, doubt=0.1), showing(1, doubt=0.9)], [], 1) == [1]
    assert pick([showing(0), showing(0), showing(1, 2, sharp=0.3)], [], 3) == [0]
    assert pick([showing(0), showing(0), showing(1)], [THINGS[:1]], 3) == [2]
    assert pick([showing(0, 1), showing(0)._replace(has_depth=True)], [], 2) == [1]


def test_a_dim_frame_is_neither_blurred_nor_blank(street):
    rgb = street[0]
    assert sharpness(darkened(rgb, 0.2)) > 0.9 * sharpness(rgb)
    assert sharpness(blurred(rgb, 2)) < BLURRED * sharpness(rgb)
    assert sharpness(smeared(rgb, 5, 0)) < BLURRED * sharpness(rgb)
    assert not why_blind(darkened(rgb, 0.1))
    assert why_blind(noisy(np.full_like(rgb, 12), 4, np.random.default_rng(0)))


@given(st.integers(1, 12))
def test_a_folder_is_sampled_evenly_with_its_depth(rooms, count):
    frames = list(Footage(rooms).sample(count, depth=True))
    assert [frame.name for frame in frames] == {1: ["0"], 2: ["0", "2"]}.get(count, [*"012"])
    assert all(frame.depth.max() > 1 for frame in frames)
    assert Footage(rooms).expected(count) == len(frames)


@pytest.mark.slow
def test_labelled_frames_count_from_all_through_a_large_set(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    from seg_ros.workflows import suggest as workflow

    monkeypatch.setattr(workflow, "MAX_LABELLED", 2)
    streets = [Street(seed).render(0, Size(160, 120))[0] for seed in range(3)]
    for number in (1, 2):
        write_image(tmp_path / "footage" / f"{number}.png", streets[number])
    labelled = [Sample("", "", streets[number].copy, None) for number in (0, 0, 0, 2)]
    footage = Footage(tmp_path / "footage")
    assert workflow.suggest(footage, tmp_path / "picks", 2, labelled=labelled) == ["1"]


@pytest.mark.slow
def test_it_picks_sharp_unlike_frames_and_drafts_their_masks(tmp_path, segmenter):
    pytest.importorskip("torch")
    from seg_ros.workflows.suggest import suggest

    frames, output = tmp_path / "frames", tmp_path / "picks"
    one, two, three = (Street(seed).render(0, Size(320, 240))[0] for seed in range(3))
    named = {"1": one, "2": one, "3": one, "straße": two, "blur": blurred(three, 4)}
    for name, rgb in {**named, "covered": one * 0}.items():
        write_image(frames / f"{name}.png", rgb)
    (frames / "broken.png").write_text("no")
    assert sorted(suggest(Footage(frames), output, 4, segmenter)) == ["1", "straße"]
    assert np.array_equal(read_rgb(output / "images" / "straße.png"), two)
    assert read_rgb(output / "contact_sheet.jpg").std() > 20
    assert not (output / "masks").exists()

    with zipfile.ZipFile(output / "model_labelled.zip") as drafts:
        drafts.extractall(tmp_path / "cvat")
    legend = Legend.of_file(tmp_path / "cvat" / "labelmap.txt")
    assert [each.name for each in legend.classes] == ["background", *segmenter.class_names]
    draft = legend.read(tmp_path / "cvat" / "SegmentationClass" / "straße.png")
    assert np.array_equal(draft - 1, segmenter(two).labels)
    with pytest.raises(SegRosError, match="may hold labels"):
        suggest(Footage(frames), output, 4)


@pytest.mark.slow
def test_for_labels_without_depth_the_review_leaves_depth_alone(small_camvid, model_copy, tmp_path):
    pytest.importorskip("torch")
    from seg_ros.workflows.train_review import review

    footage = tmp_path / "footage"
    write_image(footage / "images" / "new.png", Street(7).render(0, Size(160, 120))[0])
    write_image(footage / "depth" / "new.png", np.ones((120, 160), np.uint8))  # it has no unit
    splits = (open_dataset("camvid", small_camvid, split) for split in ("train", "val"))
    *_, last = review(model_copy, model_copy, *splits, Footage(footage))
    assert last.endswith(": new.")
    assert not (model_copy / "label_next" / "depth").exists()
