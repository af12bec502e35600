"""From one camera without depth to a grid and a scan, through the launched node."""

import math

import numpy as np
import pytest
from driving import LENS, MOUNTING, RADIUS, Planner, World, drive
from ground_scenes import MOUNTINGS, SCENE, assert_is_the_scene, cell_middles, painted
from ros_support import PATIENCE, ask, diagnostics, figures, link_of, publish_tf, wait_for_log
from terrain import cast
from tf2_msgs.msg import TFMessage

from seg_ros.ros.conversions import image_message
from seg_ros.ros.players.client import Client
from seg_ros.synthetic.room import CABINET, FLOOR, Box

TOPIC, ROBOT = "camera/image_raw", "height_frame:=base_footprint"


def cells(message):
    return np.frombuffer(message.data, np.int8).reshape(message.info.height, message.info.width)


def test_every_mounting_gives_the_scene_s_ranges(launch, node, colour_key_model):
    statuses = diagnostics(node)
    launch(ROBOT, f"model:={colour_key_model}", f"cameras:={','.join(f'c{n}' for n in range(6))}")
    frames = {f"c{n}_optical": camera for n, (_, camera) in enumerate(MOUNTINGS.values())}
    publish_tf(node, *({name: camera} for name, camera in frames.items()), root="base_footprint")
    for number, (lens, camera) in enumerate(MOUNTINGS.values()):
        client = Client(
            node, f"c{number}/image_raw", ["grid", "scan"], prefix=f"segmentation/c{number}"
        )
        client.add_calibration(lens)
        rgb = painted(cast(SCENE, camera, lens)[1])
        colour = image_message(rgb, client.header(f"c{number}_optical"))
        outputs = ask(client, colour)
        grid, scan = outputs["grid"], outputs["scan"]
        assert (grid.header.frame_id, scan.header.frame_id) == ("base_footprint",) * 2
        origin = grid.info.origin
        assert (origin.position.x, origin.position.y, origin.orientation.w) == (-5, -5, 1)
        assert scan.angle_min + (len(scan.ranges) - 1) * scan.angle_increment == pytest.approx(
            scan.angle_max
        )
        assert_is_the_scene(cells(grid), np.array(scan.ranges), camera, tolerance=0.05)
    assert client.wait_until(
        lambda: statuses and "ground unseen within (m)" in figures(statuses[-1]), PATIENCE
    )


def test_it_says_what_a_grid_lacks_and_follows_a_camera_that_moves(launch, node, colour_key_model):
    client, tf = Client(node, TOPIC, ["grid", "scan"]), node.create_publisher(TFMessage, "/tf", 10)
    lens, camera = MOUNTINGS["level"]
    rgb = painted(cast(SCENE, camera, lens)[1])
    timer = node.create_timer(
        0.2, lambda: client.camera.publish(image_message(rgb, client.header()))
    )
    launched = launch("height_frame:=mast_base", f"model:={colour_key_model}")
    wait_for_log(client, launched, "Publishing no grid or scan. tf has no transform")
    timer.cancel()
    client.add_calibration(lens)
    for name in ("level", "pitched"):
        camera = MOUNTINGS[name][1]
        colour = image_message(painted(cast(SCENE, camera, lens)[1]), client.header("mast_optical"))
        link = link_of("mast_base", "mast_optical", camera)
        link.header.stamp = colour.header.stamp
        for _ in range(5):
            tf.publish(TFMessage(transforms=[link]))
            client.wait_until(lambda: False, 0.1)
        outputs = ask(client, colour)
        assert_is_the_scene(cells(outputs["grid"]), np.array(outputs["scan"].ranges), camera, 0.05)


def test_without_a_height_frame_there_is_no_grid_and_a_reason(launch, node, street):
    client = Client(node, TOPIC, ["grid"])
    node.create_timer(0.2, lambda: client.camera.publish(image_message(street[0], client.header())))
    wait_for_log(client, launch("input_size:=96x64"), "set a height_frame")
    assert not client.received


def launch_for_grids(launch, node, model):
    """A function from a frame to the node's grid."""
    client = Client(node, TOPIC, ["grid"])
    client.frame_id = "driving_optical"
    client.add_calibration(LENS)
    publish_tf(node, {client.frame_id: MOUNTING}, root="base_footprint")
    launch(ROBOT, f"model:={model}")
    return lambda rgb, _=None: cells(ask(client, image_message(rgb, client.header()))["grid"])


def goals_reached(grid_of, rooms):
    """It fails if the robot touches anything."""
    reached = 0
    for seed in range(rooms):
        world = World(seed)
        start, goal = world.errand(np.random.default_rng(seed))
        path = drive(world, start, goal, grid_of)
        assert min(map(world.clearance, path)) > RADIUS, seed
        reached += math.dist(path[-1], goal) < 0.15
    return reached


@pytest.mark.slow
def test_with_true_labels_a_robot_drives_past_furniture(launch, node, colour_key_model):
    grid_of = launch_for_grids(launch, node, colour_key_model)
    # In the last room, the planner has to leave a margin that it finds itself in.
    assert goals_reached(lambda _, labels: grid_of(painted(labels != FLOOR)), rooms=11) == 11


@pytest.mark.slow
def test_with_the_ground_model_a_robot_drives_past_furniture(launch, node):
    # Where it takes the floor by furniture for an obstacle, the robot does not set off.
    assert goals_reached(launch_for_grids(launch, node, "lite_fpn_ground"), rooms=10) >= 9


def test_it_stops_when_it_cannot_see_and_keeps_a_box_that_it_has_lost_from_view(launch, node):
    grid_of = launch_for_grids(launch, node, "lite_fpn_ground")
    world = World(0)
    start, goal = world.errand(np.random.default_rng(0))
    covered = drive(world, start, goal, lambda rgb, _: grid_of(rgb // 64))
    assert np.abs(covered - start).max() < 0.3  # it stays on the patch that it started on

    world.room.boxes = [
        Box(np.array([0.8, -0.2, 0]), np.array([1.2, 0.2, 0.4]), np.full(3, 90), CABINET)
    ]
    at_the_wall = np.array([0, world.room.half_width - 0.2])
    assert not (grid_of(world.view(at_the_wall, math.pi / 2)[0]) == 0).any()

    planner = Planner(np.array([-0.5, 0]))
    x, y = cell_middles(planner.map)
    for ahead in np.linspace(-0.5, 0.65, 12):
        position = np.array([ahead, 0])
        planner.add(grid_of(world.view(position, 0.0)[0]), position, 0.0)
        assert not (planner.map[(x > 0.8) & (x < 1.2) & (np.abs(y) < 0.2)] == 0).any()
        assert (planner.map[(np.abs(x - 0.8) < 0.08) & (np.abs(y) < 0.15)] == 100).any(0).any()
