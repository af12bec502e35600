"""Play a synthetic drive, a video, an image folder or a camera through the node, then end."""

from launch import Action, LaunchDescription
from launch.actions import Shutdown

from seg_ros.errors import SegRosError
from seg_ros.parameters import Parameters
from seg_ros.ros.launching import Arguments, describe_launch, package_node

DEMO_ARGUMENTS = {
    "source": "A video, an image folder, or a camera such as 0. Empty plays a synthetic drive.",
    "output": "The video to save. Empty picks a new name in the current folder.",
    "frames": "How many frames to play. Empty plays all of a file, and 240 of anything endless.",
}


def player(given: Arguments, parameters: Parameters) -> list[Action]:
    if not given.get("frames", "0").isdecimal():
        raise SegRosError(f"frames must be a whole number, not '{given['frames']}'.")
    if parameters.cameras or parameters.output_reliability != "reliable":
        raise SegRosError("The demo plays one camera, and needs output_reliability reliable.")
    values = {
        "source": given.get("source", ""),
        "output": given.get("output", ""),
        "frames": int(given.get("frames", 0)),
        "image_topic": parameters.image_topic,
    }
    return [package_node("demo_player", "demo", given, values, [Shutdown(reason="demo over")])]


def generate_launch_description() -> LaunchDescription:
    return describe_launch(__file__, "realtime.rviz", DEMO_ARGUMENTS, player, ends_with_node=True)
