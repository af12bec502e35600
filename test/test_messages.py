from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seg_ros.errors import BadFrame
from seg_ros.imaging.image_files import encode
from seg_ros.imaging.messages import ENCODINGS, decode_colour

ORANGE = (200, 120, 40)


def raw(pixels, encoding, padding=0, big_endian=False, height=None):
    stored = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<"), order="C")
    rows = np.pad(stored.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)))
    return SimpleNamespace(
        width=pixels.shape[1],
        height=height or len(pixels),
        encoding=encoding,
        step=rows.shape[1],
        is_bigendian=big_endian,
        data=rows.tobytes(),
    )


@given(
    st.tuples(st.integers(1, 9), st.integers(1, 9)),
    st.sampled_from(["rgb", "bgr", "rgba", "bgra"]),
    st.sampled_from([8, 16]),
    st.integers(0, 5),
    st.booleans(),
)
def test_channel_order_step_and_byte_order(shape, order, bits, padding, big_endian):
    rgba = np.random.default_rng(0).integers(1, 255, (*shape, 4), np.uint8)
    pixels = rgba[..., ["rgba".index(letter) for letter in order]]
    if bits == 16:
        pixels = pixels.astype(np.uint16) * 257 + 9
    message = raw(pixels, f"{order}{bits}", padding, big_endian)
    assert np.array_equal(decode_colour(message), rgba[..., :3])


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_patterns(pattern):
    tile = np.array([ORANGE["rgb".index(letter)] for letter in pattern], np.uint8).reshape(2, 2)
    mosaic = np.tile(tile, (4, 4))
    assert (decode_colour(raw(mosaic, f"bayer_{pattern}8")) == ORANGE).all()
    name = f"bayer_{pattern}8; png compressed "
    assert (
        decode_colour(SimpleNamespace(format=name, data=encode(mosaic, ".png"))) == ORANGE
    ).all()


@pytest.mark.parametrize("encoding", ["yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21"])
def test_yuv(encoding):
    y, u, v = 132, 81, 169  # ORANGE in BT.601
    if encoding.startswith("nv"):
        chroma = (u, v) if encoding == "nv12" else (v, u)
        pixels = np.vstack([np.full((4, 4), y), np.tile(chroma, (2, 2))])
    else:
        pair = [[u, y], [v, y]] if encoding in ("yuv422", "uyvy") else [[y, u], [y, v]]
        pixels = np.tile(pair, (4, 2, 1))
    rgb = decode_colour(raw(pixels.astype(np.uint8), encoding, padding=2, height=4))
    assert rgb.shape == (4, 4, 3)
    assert np.abs(rgb.astype(int) - ORANGE).max() <= 2


@pytest.mark.parametrize(
    ("name", "suffix"),
    [("jpeg", ".jpg"), ("", ".jpg"), ("PNG", ".png"), ("rgb8; jpeg compressed bgr8", ".jpg")],
)
def test_compressed_formats(name, suffix):
    data = encode(np.full((8, 8, 3), ORANGE, np.uint8), suffix) + bytes(7)
    rgb = decode_colour(SimpleNamespace(format=name, data=data))
    assert np.abs(rgb.astype(int) - ORANGE).max() <= 2


def test_a_jpeg_that_was_encoded_from_rgb():
    data = cv2.imencode(".jpg", np.full((8, 8, 3), ORANGE, np.uint8))[1]
    rgb = decode_colour(SimpleNamespace(format="rgb8; jpeg compressed rgb8", data=data.tobytes()))
    assert np.abs(rgb.astype(int) - ORANGE).max() <= 2


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.99])
def test_truncated_files_are_refused(street, suffix, kept):
    data = encode(street[0], suffix)
    if suffix == ".jpg":  # a header with an end marker in it, as a thumbnail has
        data = data[:2] + b"\xff\xe1\x00\x06\xff\xd8\xff\xd9" + data[2:]
        assert decode_colour(SimpleNamespace(format="", data=data)).shape == street[0].shape
    with pytest.raises(BadFrame):
        decode_colour(SimpleNamespace(format="", data=data[: int(len(data) * kept)]))


@given(
    st.builds(
        SimpleNamespace,
        width=st.integers(0, 6) | st.just(2**32 - 1),
        height=st.integers(0, 6),
        step=st.integers(0, 50),
        encoding=st.sampled_from([*ENCODINGS, "32FC1", ""]),
        is_bigendian=st.booleans(),
        data=st.integers(0, 500).map(bytes),
    )
)
def test_any_header_gives_a_frame_of_its_size_or_a_reason(message):
    try:
        rgb = decode_colour(message)
    except BadFrame:
        return
    assert (rgb.shape, rgb.dtype) == ((message.height, message.width, 3), np.uint8)
