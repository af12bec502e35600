import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seg_ros.errors import SegRosError
from seg_ros.imaging.frame import Size
from seg_ros.imaging.resize import network_size, parse_size, resize_frame

sizes = st.builds(Size, st.integers(64, 2000), st.integers(64, 2000))


@given(sizes)
def test_the_network_sees_the_frame_s_shape_at_its_own_pixel_count(frame):
    size = network_size(frame, Size(480, 360), 8)
    assert size.width % 8 == size.height % 8 == 0
    assert size.width * size.height == pytest.approx(480 * 360, rel=0.07)
    assert size.width / size.height == pytest.approx(frame.width / frame.height, rel=0.07)


@given(sizes, st.builds(Size, st.integers(16, 300), st.integers(16, 300)))
def test_resizing_does_not_shift_the_picture(frame, size):
    def centres(size):
        down, across = np.indices(size[::-1], np.float32) + 0.5
        return np.dstack([across / size.width, down / size.height, 0 * down]).astype(np.float32)

    resized = resize_frame(centres(frame), size)
    assert Size.of(resized) == size
    shift_in_pixels = np.abs(resized - centres(size))[3:-3, 3:-3] * (*size, 0)
    assert shift_in_pixels.max() < 0.1


def test_shrinking_averages_instead_of_skipping_pixels():
    stripes = np.zeros((90, 90, 3), np.uint8)
    stripes[:, ::3] = 255
    assert (resize_frame(stripes, Size(30, 30)) == 85).all()


@pytest.mark.parametrize("text", ["1024x512", " 1024 X 512 ", "1024\u00d7512"])
def test_sizes_as_people_type_them(text):
    assert parse_size(text) == (1024, 512)


@pytest.mark.parametrize("text", ["", "1024", "0x0", "-64x64", "99999x64", "64x64x3"])
def test_bad_sizes_show_a_good_one(text):
    with pytest.raises(SegRosError, match="such as 1024x512"):
        parse_size(text)


@given(st.integers(1, 20), st.integers(3, 20), st.integers(1, 40), st.integers(1, 9))
def test_a_whole_box_becomes_its_mean(box_width, box_height, width, height):
    shape = (height, box_height, width, box_width, 3)
    boxes = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    boxes[0, :, 0] = 255  # the largest sum
    small = resize_frame(boxes.reshape(height * box_height, -1, 3), Size(width, height))
    assert np.abs(small - boxes.mean((1, 3))).max() < 0.501
