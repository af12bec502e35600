"""Decoding `Image` and `CompressedImage`. Any object with the message's fields will do."""

import importlib
import re
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from seg_ros.errors import BadFrame, unknown_choice
from seg_ros.imaging.frame import Pixels, Size, check_frame_size
from seg_ros.imaging.image_files import decode, encode

JPEG_FORMAT = "rgb8; jpeg compressed bgr8"


class Encoding(NamedTuple):
    channels: int
    channel_bytes: int
    to_rgb: int | None


_AT_BOTH_DEPTHS = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    # OpenCV names a Bayer pattern by its second row, and ROS by its first.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
}
ENCODINGS = {
    **{
        f"{name}{bits}": Encoding(channels, bits // 8, to_rgb)
        for name, (channels, to_rgb) in _AT_BOTH_DEPTHS.items()
        for bits in (8, 16)
    },
    **dict.fromkeys(("yuv422", "uyvy"), Encoding(2, 1, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), Encoding(2, 1, cv2.COLOR_YUV2RGB_YUY2)),
    "8uc1": Encoding(1, 1, cv2.COLOR_GRAY2RGB),
    "nv12": Encoding(1, 1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": Encoding(1, 1, cv2.COLOR_YUV2RGB_NV21),
}


def sibling_info_topic(image_topic: str) -> str:
    base = re.sub(r"/compressed(Depth)?$", "", image_topic)
    return re.sub(r"[^/]+$", "camera_info", base)


def encode_jpeg(rgb: Pixels, quality: int) -> bytes:
    return encode(rgb, ".jpg", cv2.IMWRITE_JPEG_QUALITY, quality)


def decode_colour(message: Any) -> Pixels:
    """The message as uint8 RGB. The result may share the message's memory."""
    return _decode_compressed(message) if hasattr(message, "format") else _decode_raw(message)


def raw_pixels(message: Any, channels: int, kind: str, rows: int | None = None) -> Pixels:
    """An `Image`'s data as rows x width x channels of NumPy type `kind`, such as "u2"."""
    check_frame_size(Size(message.width, message.height))
    rows = rows or message.height
    dtype = np.dtype((">" if message.is_bigendian else "<") + kind)
    pixel_bytes, data = channels * dtype.itemsize, memoryview(message.data)
    described = f"{message.width}x{message.height} {message.encoding}"
    if message.step < message.width * pixel_bytes:
        raise BadFrame(f"A step of {message.step} bytes is too short for a row of {described}.")
    if len(data) < (rows - 1) * message.step + message.width * pixel_bytes:
        raise BadFrame(
            f"It is truncated: {described} needs {rows * message.step} bytes, not {len(data)}."
        )
    strides = (message.step, pixel_bytes, dtype.itemsize)
    pixels = np.ndarray((rows, message.width, channels), dtype, data, strides=strides)
    return np.ascontiguousarray(pixels, dtype.newbyteorder("="))


def _decode_raw(message: Any) -> Pixels:
    name = message.encoding.lower()
    if name not in ENCODINGS:
        return _by_cv_bridge(message)
    encoding = ENCODINGS[name]
    rows = message.height * 3 // 2 if name.startswith("nv") else message.height
    pixels = raw_pixels(message, encoding.channels, f"u{encoding.channel_bytes}", rows)
    if encoding.channel_bytes == 2:
        pixels = cv2.convertScaleAbs(pixels, alpha=1 / 257)
    return _to_rgb(pixels, name, Size(message.width, message.height))


@cache
def _cv_bridge() -> Any:
    try:
        return importlib.import_module("cv_bridge").CvBridge()
    except Exception:  # it is missing, or was compiled for another NumPy
        return None


def _by_cv_bridge(message: Any) -> Pixels:
    """For an encoding that a newer ROS has and we lack."""
    size = Size(message.width, message.height)
    check_frame_size(size)
    if re.fullmatch(r"8UC[34]", message.encoding):
        raise BadFrame(f"{message.encoding} has no channel order. Publish it as rgb8 or bgr8.")
    if bridge := _cv_bridge():
        with suppress(Exception):
            rgb = np.ascontiguousarray(bridge.imgmsg_to_cv2(message, "rgb8"))
            if (rgb.shape, rgb.dtype) == ((*size[::-1], 3), np.uint8):
                return rgb
    raise BadFrame(unknown_choice("colour encoding", message.encoding, ENCODINGS))


def _decode_compressed(message: Any) -> Pixels:
    source, _, stored = message.format.lower().partition(";")
    if "compresseddepth" in stored:
        raise BadFrame(f"'{message.format}' is depth, not colour.")
    data, source = memoryview(message.data), source.strip()
    if source.startswith("bayer") and source in ENCODINGS and "bgr" not in stored:
        pixels = decode(data, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_IGNORE_ORIENTATION)
    else:
        pixels = decode(data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
        # This marks a publisher that gave RGB to an encoder which expects BGR.
        source = "rgb8" if "compressed rgb" in stored else "bgr8"
    return _to_rgb(pixels, source, Size.of(pixels))


def _to_rgb(pixels: Pixels, name: str, size: Size) -> Pixels:
    conversion = ENCODINGS[name].to_rgb
    odd_width = size.width % 2 and name.startswith(("yu", "uy", "nv"))
    if odd_width or (size.height % 2 and name.startswith("nv")):
        raise BadFrame(f"{name} shares colour between pixels, so it cannot be {size}.")
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
