"""The launched node, seen from another process."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from ros_support import EACH_FRAME_ALONE, PATIENCE, ask, ask_rgb, call, grey, wait_for_log
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from support import thinned

from seg_ros import Segmenter
from seg_ros.datasets.registry import open_dataset
from seg_ros.evaluation.metrics import ConfusionMatrix
from seg_ros.evaluation.scoring import score
from seg_ros.imaging.frame import Size
from seg_ros.imaging.image_files import write_image
from seg_ros.messages.colour import decode_colour
from seg_ros.ros import qos
from seg_ros.ros.conversions import image_message, jpeg_message
from seg_ros.ros.node.outputs import PER_FRAME_TOPICS
from seg_ros.ros.players.client import Client
from seg_ros.streams.views import METRIC_VIEWS

TOPIC = "camera/image_raw"


def test_every_output_is_right(launch, node, street, segmenter):
    always = [name for name in PER_FRAME_TOPICS if name not in (*METRIC_VIEWS, "gate", "edges")]
    client = Client(node, TOPIC, always)
    # Calibrated at twice the size of the images.
    info = CameraInfo(
        width=960, height=720, k=[800.0, 0.0, 479.5, 0.0, 800.0, 359.5, 0.0, 0.0, 1.0]
    )
    node.create_publisher(CameraInfo, "camera/camera_info", qos.LATCHED).publish(info)
    launch("backend:=cpu", "overlay_alpha:=1", "use_sim_time:=true")
    message = image_message(street[0], client.header("optical"), "rgb8")
    outputs, expected = ask(client, message), segmenter(street[0])

    assert all(output.header == message.header for output in outputs.values())
    assert np.array_equal(grey(outputs["mask"]), expected.labels)
    assert np.array_equal(grey(outputs["confidence"]), expected.confidence)
    assert np.array_equal(decode_colour(outputs["color_mask"]), expected.overlay(1))
    assert outputs["overlay"].encoding == "rgb8"
    assert np.array_equal(decode_colour(outputs["overlay"]), expected.overlay(1))
    assert outputs["overlay/compressed"].format == "rgb8; jpeg compressed bgr8"
    assert cv2.absdiff(decode_colour(outputs["overlay/compressed"]), expected.overlay(1)).mean() < 4
    scaled = outputs["camera_info"]
    assert (scaled.width, scaled.height) == (480, 360)
    assert list(scaled.k) == [400, 0, 239.5, 0, 400, 179.5, 0, 0, 1]
    late = Client(node, "unused", [])
    assert late.wait_until(lambda: late.class_names == segmenter.class_names, PATIENCE)


def test_every_network_runs_in_the_node(launch, node, trained, street):
    expected = Segmenter.load(trained.path, "cpu")(street[0])
    client = Client(node, TOPIC, ["mask", "edges"] if expected.has("edges") else ["mask"])
    launch("backend:=cpu", f"model:={trained.path}")
    outputs = ask_rgb(client, street[0])
    assert np.array_equal(grey(outputs["mask"]), expected.labels)
    assert bool(node.count_publishers("segmentation/edges")) == (trained.name == "edge_segnet")
    if "edges" in outputs:
        assert np.array_equal(grey(outputs["edges"]), expected.edges)


def test_class_groups_show_in_every_output(launch, node, street):
    rules = ["drivable=road+pavement", "void=sky", "obstacle=*"]
    client = Client(node, TOPIC, ["mask", "confidence", "overlay"])
    launch("backend:=cpu", f"class_groups:={', '.join(rules)}")
    outputs, expected = ask_rgb(client, street[0]), Segmenter.load(class_groups=rules)(street[0])
    assert client.wait_until(lambda: client.class_names == ["drivable", "obstacle"], PATIENCE)
    assert np.unique(grey(outputs["mask"])).tolist() == [0, 1, 255]
    assert np.array_equal(grey(outputs["confidence"]), expected.confidence)
    assert np.array_equal(decode_colour(outputs["overlay"]), expected.overlay())


@pytest.mark.slow
def test_it_follows_a_camera_that_starts_later_and_changes(launch, node, street, segmenter):
    launched = launch("backend:=cpu", EACH_FRAME_ALONE)
    raw = image_message(street[0], Image().header, "rgb8")
    jpeg = jpeg_message(street[0], Image().header, 90)
    for topic, message, reliable in [
        (TOPIC, raw, True),
        (TOPIC, raw, False),
        (f"{TOPIC}/compressed", jpeg, False),
    ]:
        client = Client(node, topic, ["mask"], type(message), reliable)
        wait_for_log(client, launched, "Loaded")
        message.header = client.header()
        expected = segmenter(decode_colour(message)).labels
        assert np.array_equal(grey(ask(client, message)["mask"]), expected)
        asked = node.get_subscriptions_info_by_topic(client.camera.topic_name)
        assert [each.qos_profile.reliability for each in asked] == [
            qos.per_frame(reliable).reliability
        ]
        node.destroy_publisher(client.camera)


@pytest.mark.slow
@pytest.mark.parametrize("widescreen", [False, True])
def test_camvid_scores_the_same_as_offline(launch, node, data, segmenter, tmp_path, widescreen):
    dataset = thinned(open_dataset("camvid", data / "camvid", "test"), 40)
    if widescreen:
        for frame in dataset:
            rgb = cv2.resize(frame.rgb, (1440, 1080))
            labels = frame.true_labels.repeat(3, 0).repeat(3, 1)
            write_image(tmp_path / "test" / f"{frame.name}.bmp", rgb[135:945])
            write_image(tmp_path / "testannot" / f"{frame.name}.png", labels[135:945])
        dataset = open_dataset("camvid", tmp_path, "test")
    client, matrix = Client(node, TOPIC, ["mask"]), ConfusionMatrix(dataset.class_names)
    launch("backend:=cpu", EACH_FRAME_ALONE)
    for frame in dataset:
        pixels, encoding = (frame.rgb[..., ::-1], "bgr8") if widescreen else (frame.rgb, "rgb8")
        mask = ask(client, image_message(pixels, client.header(), encoding))["mask"]
        matrix.add(frame.true_labels, grey(mask))
    print(f"through the node: {matrix.scores().miou:.2f} mIoU")
    assert matrix.scores().miou >= 55
    assert matrix.scores() == score(segmenter, dataset)


@pytest.mark.slow
def test_the_newest_frame_wins(launch, node, street):
    client = Client(node, TOPIC, ["mask"])
    launch("backend:=cpu", "precision:=fp32", "input_size:=1600x1200")
    ask_rgb(client, street[0])
    client.wait_until(lambda: False, 2)
    before = client.received["mask"]
    burst = [image_message(street[0][:64, :64], client.header(), "rgb8") for _ in range(40)]
    for message in burst[:-1]:
        client.camera.publish(message)
    assert client.request(burst[-1], PATIENCE)
    assert client.received["mask"] - before < 10


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Image, CompressedImage])
def test_bad_frames_are_counted_reported_and_skipped(launch, node, street, kind):
    client, reports = Client(node, TOPIC, ["mask"], kind), []
    node.create_subscription(DiagnosticArray, "/diagnostics", reports.append, 10)
    launched = launch()

    def frame():
        if kind is Image:
            return image_message(street[0], client.header(), "rgb8")
        return jpeg_message(street[0], client.header(), 90)

    def counted():
        return [v.value for r in reports[-1:] for v in r.status[0].values if v.key == "bad frames"]

    ask(client, frame())
    for count, kept in enumerate((3000, 0), start=1):
        bad = frame()
        del bad.data[kept:]
        assert client.request(bad, 0.5) is None
        assert client.wait_until(lambda: counted() == [str(count)], PATIENCE)  # noqa: B023
    assert "truncated" in launched.log
    assert Size.of(grey(ask(client, frame())["mask"])) == (480, 360)


@pytest.mark.slow
def test_with_no_camera_it_says_what_to_type(launch, node):
    client, launched, space = Client(node, "usb/image", []), launch(), node.get_namespace()
    wait_for_log(client, launched, f"image_topic:={space}/usb/image")
    assert f"Waiting for images on {space}/{TOPIC}" in launched.log
    assert "segmentation/mask" not in launched.log


def test_a_lifecycle_manager_can_drive_it(launch, node, street):
    client = Client(node, TOPIC, ["mask"])
    launch("autostart:=False")

    def change(*transitions):
        for name in transitions:
            transition = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
            request = ChangeState.Request(transition=transition)
            assert call(client, ChangeState, "segmentation/change_state", request).success

    for _ in range(2):
        change("CONFIGURE")
        assert client.request(image_message(street[0], client.header(), "rgb8"), 0.5) is None
        change("ACTIVATE")
        ask_rgb(client, street[0])
        change("DEACTIVATE", "CLEANUP")


def test_cameras_from_a_file_whose_settings_arguments_override(launch, node, street, tmp_path):
    file = tmp_path / "robot.yaml"
    file.write_text(
        "segmentation:\n  ros__parameters:\n    backend: cpu\n    precision: int8\n"
        "    input_size: 160x128\n    cameras: [front, rear]\n    rear: {image_topic: back}\n"
    )
    launched = launch(f"seg_params_file:={file}", "precision:=fp32")
    for name, topic, width in (("front", "front/image_raw", 200), ("rear", "back", 300)):
        client = Client(node, topic, ["mask"], prefix=f"segmentation/{name}")
        assert ask_rgb(client, street[0][:, :width])["mask"].width == width
    assert "on cpu in fp32 at 160x128" in launched.log


def test_a_parent_launch_file_keeps_its_own_arguments(launch, node, street, tmp_path):
    parent = tmp_path / "robot.launch.xml"
    parent.write_text("""<launch>
      <arg name="params_file" default="nav2.yaml"/>
      <include file="$(find-pkg-share seg_ros)/launch/realtime.launch.py"/>
      <arg name="model" default="robot.urdf"/>
      <log message="parent: $(var params_file) $(var model)"/>
    </launch>""")
    launched = launch("map:=office", file=[parent])
    ask_rgb(Client(node, TOPIC, ["mask"]), street[0])
    assert "parent: nav2.yaml robot.urdf" in launched.log


STALE_EVENTS = """
from rclpy.exceptions import InvalidHandle
from seg_ros.ros.node.lifecycle_node import SegmentationNode
from seg_ros.ros.process import segmentation_node

def report(self):
    print("a stale event", flush=True)
    raise InvalidHandle("cannot use Destroyable because destruction was requested")

SegmentationNode.report = report
segmentation_node()
"""


def test_an_event_for_a_subscription_that_has_ended_does_not_stop_the_node(node, street):
    """rclpy raises this for about one in a hundred cameras that restart with another QoS."""
    client = Client(node, TOPIC, ["mask"])
    words = [
        sys.executable,
        "-c",
        STALE_EVENTS,
        "--ros-args",
        "-r",
        f"__ns:={node.get_namespace()}",
    ]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == process.stdout.readline() == "a stale event\n"
            assert grey(ask_rgb(client, street[0])["mask"]).max() < 11
        finally:
            process.terminate()
    assert process.returncode == 0
