"""Turning what ROS was given into checked parameters."""

import itertools
import sys

import msgspec
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from seg_ros.errors import SegRosError
from seg_ros.parameter_files import meant_for_this_node
from seg_ros.parameters import (
    FIXED_AT_START,
    ROS_OWN,
    CameraParameters,
    Parameters,
    check_parameters,
    descriptions,
)


def declare_parameters(node: Node) -> tuple[Parameters, dict[str, CameraParameters]]:
    """For a node that declares its overrides automatically. All are checked before any is used."""
    given = {
        name: parameter.value
        for name, parameter in node.get_parameters_by_prefix("").items()
        if not ROS_OWN.fullmatch(name)
    }
    _refuse_unused_file(node, set(given))
    # A parent launch file can set a parameter for every node, so strangers are no error here.
    ours = {name: value for name, value in given.items() if meant_for_this_node(name)}
    if strangers := sorted(given.keys() - ours.keys()):
        node.get_logger().warning(f"These are not parameters of this node: {', '.join(strangers)}.")
    parameters, cameras = check_parameters(ours)

    values = msgspec.structs.asdict(parameters)
    for camera in parameters.cameras:
        values |= {f"{camera}.{k}": v for k, v in msgspec.structs.asdict(cameras[camera]).items()}
    described = descriptions()
    for name, value in values.items():
        if node.has_parameter(name):
            node.undeclare_parameter(name)
        text = described[name.rpartition(".")[2]]
        fixed = "." in name or name in FIXED_AT_START
        # Types are checked by `Parameters`, for which 1 is as good as 1.0.
        descriptor = ParameterDescriptor(
            description=text, read_only=fixed, dynamic_typing=not fixed
        )
        node.declare_parameter(name, value, descriptor, ignore_override=True)
    return parameters, cameras


def _refuse_unused_file(node: Node, given: set[str]) -> None:
    options = list(itertools.pairwise(sys.argv))
    files = [value for flag, value in options if flag == "--params-file"]
    typed = {value.partition(":=")[0] for flag, value in options if flag in ("-p", "--param")}
    if files and given <= typed:
        raise SegRosError(
            f"{', '.join(files)} sets no parameter of this node. It needs a section "
            f"'{node.get_fully_qualified_name()}:' or '/**:', with 'ros__parameters:' under it."
        )
