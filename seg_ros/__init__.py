"""Real-time semantic segmentation for ROS 2."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from seg_ros.geometry.lens import Lens
    from seg_ros.runtime.segmenter import Segmenter
    from seg_ros.streams.camera import Camera

__all__ = ["Camera", "Lens", "Segmenter"]
__version__ = "0.2.0"

_MODULES = {"Camera": "streams.camera", "Lens": "geometry.lens", "Segmenter": "runtime.segmenter"}


def __getattr__(name: str) -> Any:
    # Lazy, so that the command line and the launch files start without NumPy and OpenCV.
    if name in _MODULES:
        return getattr(import_module(f"seg_ros.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
