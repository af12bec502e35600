"""Real-time semantic segmentation for ROS 2."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from seg_ros.runtime.segmenter import Segmenter

__all__ = ["Segmenter"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Lazy, so that the command line and the launch files start without NumPy and OpenCV.
    if name == "Segmenter":
        from seg_ros.runtime.segmenter import Segmenter

        return Segmenter
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
