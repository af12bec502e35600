"""Reading and writing videos, through PyAV."""

import itertools
from collections.abc import Callable, Container, Iterator
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from seg_ros.errors import BadFrame, SegRosError, check_choice
from seg_ros.imaging.frame import Frame, Pixels, Size
from seg_ros.support.files import atomic_path

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi")
# OpenCV converts to YUV by BT.601. Unless told so, a browser assumes BT.709 for large frames.
H264_OPTIONS = {"preset": "ultrafast", "colorspace": "smpte170m", "color_range": "tv"}
STATE_THEIR_DURATION = {"mp4", "matroska", "flv"}  # for others, FFmpeg may only estimate it
END_TOLERANCE = 0.5  # seconds


def pyav() -> Any:
    try:
        import av
    except ModuleNotFoundError:
        raise SegRosError(
            "Videos need PyAV, from the 'video' extra: in a clone, pip install '.[video]'."
        ) from None
    return av


def upright_frame(picture: Any, number: int, converter: Any = None) -> Frame:
    """From PyAV's picture. Sharing a `converter` between a video's pictures saves time."""
    converter = converter or pyav().video.reformatter.VideoReformatter()
    rgb = converter.reformat(picture, format="rgb24").to_ndarray()
    upright = np.rot90(rgb, round(picture.rotation / 90))  # as a phone's video asks
    return Frame(np.ascontiguousarray(upright), f"{number:06d}")


class VideoFile:
    """A video to read frames from.

    `rate` and `stated_count` are 0 if the file does not say. The count may be too high.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with self.opened_stream() as stream:
            # Either can be too high: the mean in an AVI, and the guess if the rate varies.
            rates = filter(None, (stream.average_rate, stream.guessed_rate))
            self.rate = float(min(rates, default=0))
            self.stated_count: int = stream.frames

    def count_frames(self) -> int:
        """It reads the whole file, but decodes nothing."""
        with self.opened_stream() as stream:
            packets = _readable_packets(stream.container, stream)
            return sum(1 for packet in packets if not packet.is_discard)

    def frames(self, chosen: Container[int] | None = None) -> Iterator[Frame | BadFrame]:
        """All frames, or those with the `chosen` numbers. Each is named by its number."""
        converter = pyav().video.reformatter.VideoReformatter()
        for number, picture in enumerate(self._pictures()):
            if isinstance(picture, BadFrame):
                yield picture
            elif picture.is_corrupt:
                yield BadFrame(f"Frame {number} of {self.path} is damaged.")
            elif chosen is None or number in chosen:
                yield upright_frame(picture, number, converter)

    def _pictures(self) -> Iterator[Any]:
        with self.opened_stream() as stream:
            stream.codec_context.thread_type = "AUTO"
            count, reached = 0, 0.0
            # Sound counts too, since the file's duration is that of its longest stream.
            for packet in itertools.chain(_readable_packets(stream.container), [None]):
                if packet is not None:
                    ticks = (packet.pts or packet.dts or 0) + (packet.duration or 0)
                    reached = max(reached, float(ticks * packet.time_base))
                    if packet.stream.index != stream.index:
                        continue
                try:
                    pictures = stream.decode(packet)  # None asks for the last ones
                except pyav().FFmpegError as error:
                    yield BadFrame(
                        f"{self.path} is damaged after {count} frames: {error.strerror}."
                    )
                    continue
                count += len(pictures)
                yield from pictures
            tolerance = max(END_TOLERANCE, 2 / self.rate if self.rate else 0)
            if not count or reached < _stated_seconds(stream) - tolerance:
                yield BadFrame(
                    f"{self.path} is cut off or damaged: it gave {count} of "
                    f"{self.stated_count or 'its'} frames."
                )

    @contextmanager
    def opened_stream(self) -> Iterator[Any]:
        """PyAV's video stream, whose container is open for the block."""
        av = pyav()
        # Before version 19, a title that is not UTF-8 is an error unless this is given.
        lenient = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
        try:
            # An absolute path, since FFmpeg takes what comes before a colon for a protocol.
            with av.open(str(self.path.absolute()), **lenient) as container:
                stream = container.streams.best("video")
                if stream is None or stream.codec_context is None:
                    raise SegRosError(f"{self.path} has no video that can be decoded.")
                yield stream
        except av.FFmpegError as error:
            raise SegRosError(
                f"{self.path} cannot be read as an image or a video: {error.strerror}."
            ) from None


def _readable_packets(container: Any, *streams: Any) -> Iterator[Any]:
    """Damage ends them early, as a cut does. Other errors, such as the disk's, are raised."""
    with suppress(pyav().InvalidDataError, pyav().EOFError):
        yield from (packet for packet in container.demux(*streams) if packet.size)


def _stated_seconds(stream: Any) -> float:
    """Time, because a trimmed MP4 counts frames that it does not show."""
    container = stream.container
    if container.format.name == "avi":
        return float(stream.frames * stream.time_base)
    if STATE_THEIR_DURATION.intersection(container.format.name.split(",")):
        return (container.duration or 0) / pyav().time_base
    return 0.0


@contextmanager
def video_writer(path: Path, rate: float) -> Iterator[Callable[[Pixels], None]]:
    """Yield a function that adds an RGB frame. The video is H.264, which browsers play."""
    check_choice("video type", path.suffix.lower(), VIDEO_SUFFIXES)
    av, size = pyav(), None
    index_first = {"movflags": "+faststart"} if path.suffix.lower() in (".mp4", ".mov") else {}

    def write(rgb: Pixels) -> None:
        nonlocal size
        if size is None:
            size = Size(*(side + side % 2 for side in Size.of(rgb)))  # H.264 needs even sides
            stream.codec_context.width, stream.codec_context.height = size
        planes = cv2.cvtColor(_fitted(rgb, size), cv2.COLOR_RGB2YUV_I420)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))

    with atomic_path(path) as partial, ExitStack() as closing:
        container = av.open(str(partial.absolute()), "w", container_options=index_first)
        closing.callback(container.close)
        per_second = Fraction(rate).limit_denominator(1001)
        stream = container.add_stream("libx264", per_second, options=dict(H264_OPTIONS))
        try:
            yield write
            if size is None:
                raise SegRosError("There is no frame to make a video of.")
            container.mux(stream.encode(None))
        except av.FFmpegError as error:
            raise OSError(error.errno, f"Cannot make a {size} video: {error.strerror}") from None


def _fitted(rgb: Pixels, size: Size) -> Pixels:
    """`rgb` on a black frame of `size`, with its aspect ratio kept."""
    width, height = Size.of(rgb)
    if (width, height) == size:
        return rgb
    if (width + width % 2, height + height % 2) != size:
        scale = min(size.width / width, size.height / height)
        rgb = cv2.resize(rgb, (max(int(width * scale), 1), max(int(height * scale), 1)))
    right, bottom = size.width - rgb.shape[1], size.height - rgb.shape[0]
    return cv2.copyMakeBorder(rgb, 0, bottom, 0, right, cv2.BORDER_CONSTANT)
