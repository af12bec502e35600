from contextlib import closing

import numpy as np
import pytest
from bag_support import camera, noise, record
from hypothesis import given
from hypothesis import strategies as st

from seg_ros.errors import BadFrame
from seg_ros.imaging.image_files import write_image
from seg_ros.imaging.video_files import VideoFile, video_writer
from seg_ros.sources.bags.recording import BagSelection
from seg_ros.sources.sampling import Footage
from seg_ros.sources.timeline import Cursor, Timeline


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_every_frame_of_several_bags_is_reached_in_any_order(tmp_path, storage):
    record(tmp_path / "a", camera(7), storage)
    record(tmp_path / "b", camera(5, first=7), storage)
    with closing(Timeline(Footage(tmp_path))) as timeline:
        cursor = Cursor(timeline)
        assert timeline.length == 12
        for position in (*range(12), 11, 3, 5, 0, 8):
            assert np.array_equal(cursor.frame(position).rgb, noise(position))
        with pytest.raises(BadFrame, match="has 12 frames"):
            cursor.frame(12)


def test_a_bag_keeps_to_the_chosen_times(tmp_path):
    footage = Footage(record(tmp_path / "a", camera(20)), BagSelection(start=0.5, end=1.0))
    with closing(Timeline(footage)) as timeline:
        shown = [timeline.frame(position).rgb for position in range(timeline.length)]
    assert np.array_equal(shown, [noise(number) for number in range(5, 10)])


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_seeking_in_a_video_gives_the_frames_that_playing_it_does(tmp_path, suffix):
    pytest.importorskip("av")
    with video_writer(path := tmp_path / f"drive{suffix}", 29.97) as write:
        for number in range(300):
            write(noise(number))
    played, cursor = list(VideoFile(path).frames()), Cursor(Timeline(Footage(path)))
    for position in (299, 0, 1, 100, 260, 249, 250):
        frame = cursor.frame(position)
        assert frame.name == played[position].name
        assert np.array_equal(frame.rgb, played[position].rgb)


def test_a_broken_image_spoils_only_its_own_position(tmp_path):
    write_image(tmp_path / "2.png", noise(2))
    (tmp_path / "1.png").write_text("no")
    cursor = Cursor(Timeline(Footage(tmp_path)))
    with pytest.raises(BadFrame, match=r"1\.png"):
        cursor.frame(0)
    assert cursor.frame(1).name == "2"


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    path = tmp_path_factory.mktemp("footage") / "drive"
    record(path, camera(2))
    return path


@given(st.integers(1, 200_000), st.integers(1, 300))
def test_a_spread_is_even_and_starts_with_any_smaller_one(drive, length, count):
    with closing(Timeline(Footage(drive))) as timeline:
        timeline.length = length
        positions, fewer = timeline.spread(count), timeline.spread(count // 2)
    assert len(set(positions)) == len(positions) == min(count, length)
    assert positions[: len(fewer)] == fewer
    assert np.diff([0, *sorted(positions), length]).max() <= 2 * length / len(positions) + 1
