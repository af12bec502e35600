"""Changes while running, failures, and what the node says of them."""

import signal
import subprocess
import threading
import time
from functools import partial

import numpy as np
import onnx
import psutil
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from hypothesis import given
from hypothesis import strategies as st
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from ros_support import PATIENCE, ask_rgb, call, diagnostics, figures, grey, wait_for_log
from sensor_msgs.msg import Image

from seg_ros import Segmenter
from seg_ros.graph.building import Nodes
from seg_ros.imaging.frame import Size
from seg_ros.messages.colour import decode_colour
from seg_ros.messages.rate_limit import RateLimit
from seg_ros.models.folder import DEFAULT_MODEL
from seg_ros.parameters import Parameters
from seg_ros.ros.conversions import image_message
from seg_ros.ros.node import supervision
from seg_ros.ros.node.model_switch import ModelSwitch
from seg_ros.ros.node.worker import Worker
from seg_ros.ros.players.client import Client

TOPIC = "camera/image_raw"


def set_parameter(client, name, value):
    request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
    return call(client, SetParameters, "segmentation/set_parameters", request).results[0]


def transition(client, name):
    request = ChangeState.Request(
        transition=Transition(id=getattr(Transition, f"TRANSITION_{name}"))
    )
    return call(client, ChangeState, "segmentation/change_state", request).success


def feed(client, rgb, rate, until):
    deadline = time.monotonic() + PATIENCE
    while not until():
        assert time.monotonic() < deadline
        client.camera.publish(image_message(rgb, client.header(), "rgb8"))
        client.wait_until(lambda: False, 1 / rate)


def failing_on(model, level=None):
    """Makes the model give NaN for a frame whose brightest value is `level`, or else for any."""
    graph, more = onnx.load(model / "model.onnx"), Nodes("fault")
    for node in graph.graph.node:
        node.output[:] = ["sound" if name == "logits" else name for name in node.output]
    distance = more.add(
        "Abs", more.add("Sub", more.add("ReduceMax", more.as_float("image")), float(level or 0))
    )
    more.add(
        "Add",
        "sound",
        more.add("Sqrt", more.add("Sub", distance, 0.5 if level else 999.0)),
        out="logits",
    )
    graph.graph.node.extend(more.nodes)
    graph.graph.initializer.extend(
        onnx.numpy_helper.from_array(v, k) for k, v in more.values.items()
    )
    onnx.save(graph, model / "model.onnx")
    return model


def test_settings_change_while_it_runs(launch, node, street, segmenter):
    client, statuses, legends = Client(node, TOPIC, ["mask", "overlay"]), diagnostics(node), []
    node.create_subscription(Image, "segmentation/legend", legends.append, 1)
    launch("backend:=cpu")
    ask_rgb(client, street[0])
    assert set_parameter(client, "overlay_alpha", 0).successful
    assert set_parameter(client, "min_confidence", 0.8).successful
    outputs, plain = ask_rgb(client, street[0]), segmenter(street[0])
    assert np.array_equal(decode_colour(outputs["overlay"]), street[0])
    assert np.array_equal(
        grey(outputs["mask"]), np.where(plain.confidence < 204, 255, plain.labels)
    )
    for name, value, reason in [
        ("overlay_alpha", 2.0, "0 to 1"),
        ("obstacle_classes", ["cars"], "Did you mean 'car'"),
        ("image_topic", "other", "read-only"),
    ]:
        result = set_parameter(client, name, value)
        assert (result.successful, reason in result.reason) == (False, True)

    assert set_parameter(client, "max_rate", 4).successful
    statuses.clear()
    feed(client, street[0][:60], 20, lambda: len(statuses) >= 5)
    last = figures(statuses[-1])
    assert float(last["output rate (Hz)"]) < 4.7 < float(last["input rate (Hz)"])
    assert 0 < float(last["latency p50 (ms)"]) <= float(last["latency p99 (ms)"])
    assert (statuses[-1].level, last["model"]) == (DiagnosticStatus.OK, DEFAULT_MODEL)
    shown = np.unique(decode_colour(legends[-1]).reshape(-1, 3), axis=0).tolist()
    assert all(list(each.colour) in shown for each in segmenter.classes)


@pytest.mark.slow
def test_a_new_model_takes_over_and_a_bad_one_does_not(launch, node, street, model_copy, segmenter):
    client = Client(node, TOPIC, ["mask"])
    launched = launch("backend:=cpu")
    before = grey(ask_rgb(client, street[0])["mask"])
    assert "Unknown model" in set_parameter(client, "model", "nothing").reason
    assert set_parameter(client, "model", str(failing_on(model_copy))).successful
    wait_for_log(client, launched, f"Keeping {DEFAULT_MODEL}")
    request = GetParameters.Request(names=["model"])
    (value,) = call(client, GetParameters, "segmentation/get_parameters", request).values
    assert value.string_value == DEFAULT_MODEL

    after = Segmenter.load("dfe_nyuv2", "cpu")(street[0]).labels
    assert set_parameter(client, "model", "dfe_nyuv2").successful
    masks = []
    while len(client.class_names) != 40 or len(masks) < 3 or np.array_equal(masks[-1], before):
        outputs = client.request(image_message(street[0], client.header(), "rgb8"), 10)
        masks.append(grey(outputs["mask"]))  # no frame goes unanswered
    assert all(np.array_equal(mask, before) or np.array_equal(mask, after) for mask in masks)
    assert np.array_equal(masks[-1], after)


@pytest.mark.parametrize(
    ("before", "with_the_model", "during", "kept"),
    [
        (["car"], {}, ["car"], ["car"]),
        (["car"], {}, ["pole"], ["pole"]),
        (["car"], {"class_groups": ["all=*"], "obstacle_classes": []}, ["all"], ["car"]),
    ],
)
def test_a_failed_model_leaves_the_last_obstacle_classes_that_fit_the_running_one(
    model_copy, before, with_the_model, during, kept
):
    models = ModelSwitch(Parameters(model="dscm_camvid", backend="cpu", input_size="64x64"), 1)
    running = models.load().segmenter
    models.change({"obstacle_classes": before})
    models.change({"model": str(failing_on(model_copy)), **with_the_model})
    models.change({"obstacle_classes": during})
    deadline = time.monotonic() + PATIENCE
    while not (restored := models.poll()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    models.stop(PATIENCE)
    assert (restored["model"], restored["obstacle_classes"]) == ("dscm_camvid", kept)
    assert (models.active.segmenter, models.active.settings) == (running, models.requested)
    assert models.requested.obstacle_classes == kept


def test_a_model_and_its_classes_take_over_together():
    models = ModelSwitch(Parameters(model="dscm_camvid", backend="cpu", input_size="64x64"), 1)
    old = models.load()
    models.change({"model": "dfe_nyuv2"})
    models.change({"obstacle_classes": ["sofa"], "ground_classes": ["bed"], "overlay_alpha": 1})
    meanwhile = models.active
    assert (meanwhile.segmenter, meanwhile.settings.overlay_alpha) == (old.segmenter, 1)
    assert meanwhile.obstacles.listed is None
    assert meanwhile.obstacles.ground_names == old.obstacles.ground_names
    deadline = time.monotonic() + PATIENCE
    while models.is_loading:
        assert (models.poll(), time.monotonic() < deadline) == ({}, True)
        time.sleep(0.01)
    models.stop(PATIENCE)
    new = models.active
    assert np.flatnonzero(new.obstacles.listed) == new.segmenter.class_names.index("sofa")
    assert new.obstacles.ground_names == ["bed"]


def test_failed_transitions_leave_it_usable(launch, node, street, model_copy):
    client = Client(node, TOPIC, ["mask"])
    (model_copy / "model.onnx").write_bytes(b"half")
    launched = launch("autostart:=false", f"model:={model_copy}")
    assert not transition(client, "ACTIVATE")
    assert not transition(client, "CONFIGURE")
    wait_for_log(client, launched, "not possible while unconfigured")
    wait_for_log(client, launched, "model.onnx is damaged")
    assert set_parameter(client, "model", "dscm_camvid").successful
    assert transition(client, "CONFIGURE")
    assert set_parameter(client, "class_groups", ["all=*"]).successful
    assert client.wait_until(lambda: client.class_names == ["all"], PATIENCE)
    assert transition(client, "ACTIVATE")
    assert not grey(ask_rgb(client, street[0])["mask"]).any()


@pytest.mark.slow
def test_a_failed_inference_is_survived_or_ends_in_a_respawn(launch, node, street, model_copy):
    client, statuses = Client(node, TOPIC, ["mask"]), diagnostics(node)
    launched = launch("precision:=fp32", "respawn:=true", f"model:={failing_on(model_copy, 7)}")
    launched.respawns = True
    poison = np.full_like(street[0], 7)
    ask_rgb(client, street[0])
    client.camera.publish(image_message(poison, client.header(), "rgb8"))
    assert client.wait_until(
        lambda: any(s.level == DiagnosticStatus.ERROR for s in statuses), PATIENCE
    )
    assert "NaN" in statuses[-1].message
    feed(client, street[0], 10, lambda: statuses[-1].level == DiagnosticStatus.OK)
    assert figures(statuses[-1])["inference failures"] == "1"
    feed(client, poison, 10, lambda: "3 frames in a row" in launched.log)
    ask_rgb(client, street[0])
    assert launched.log.count("Loaded") == 2


def test_a_hung_frame_is_fatal_but_a_long_build_is_not(monkeypatch, segmenter):
    monkeypatch.setattr(supervision, "HUNG_AFTER", -1)
    supervisor, while_building = supervision.Supervisor([""]), []
    monkeypatch.setattr(segmenter, "prepare", lambda *_: while_building.append(supervisor.fatal))
    with supervisor.watching("", segmenter):
        supervisor.prepare("", segmenter, Size(999, 17), Size(999, 17))
        while_running = supervisor.fatal
    assert (while_building, "hung" in while_running, supervisor.fatal) == ([""], True, "")


@pytest.mark.slow
def test_a_camera_that_always_fails_leaves_the_other_alone(launch, node, street, model_copy):
    statuses = diagnostics(node)
    good = Client(node, "a/image_raw", ["mask"], prefix="segmentation/a")
    bad = node.create_publisher(Image, "b/image_raw", 1)
    node.create_subscription(Image, "segmentation/b/mask", pytest.fail, 1)
    model = failing_on(model_copy, 7)
    launched = launch("cameras:=a,b", "precision:=fp32", "input_size:=96x64", f"model:={model}")
    poison = np.full_like(street[0], 7)
    node.create_timer(0.03, lambda: bad.publish(image_message(poison, good.header(), "rgb8")))

    def rests():
        return statuses and int(figures(statuses[-1])["held back frames"]) > 40

    feed(good, street[0], 10, rests)
    sound, failing = statuses[-2:]
    assert (sound.level, failing.level) == (DiagnosticStatus.OK, DiagnosticStatus.ERROR)
    assert figures(sound)["inference failures"] == "0"
    assert 3 <= int(figures(failing)["inference failures"]) < 10
    assert ask_rgb(good, street[0])
    assert "in a row" not in launched.log


@given(st.floats(1, 25), st.integers(0, 100))
def test_the_rate_limit_gives_its_rate_from_a_jittery_camera(rate, seed):
    times = np.arange(0, 20, 1 / 30) + np.random.default_rng(seed).normal(0, 0.002, 600)
    limit = RateLimit()
    assert sum(limit.allows(now, rate) for now in times) == pytest.approx(20 * rate, abs=2)


def test_cameras_that_fire_together_get_equal_turns():
    worker, turns, done = Worker(), [], threading.Event()

    def job(name):
        turns.append(name)
        if len(turns) == 40:
            done.set()
        elif len(turns) < 40 and len(turns) % 3 == 1:
            for camera in "abcd":
                worker.offer(camera, partial(job, camera))

    worker.offer("a", partial(job, "a"))
    assert done.wait(10)
    worker.stop()
    assert [turns[:40].count(name) for name in "abcd"] == [10] * 4


@pytest.mark.slow
def test_a_dead_camera_holds_up_no_other(launch, node, street):
    statuses, client = (
        diagnostics(node),
        Client(node, "b/image_raw", ["mask"], prefix="segmentation/b"),
    )
    launch("cameras:=a,b")
    feed(
        client,
        street[0],
        10,
        lambda: (
            any(s.level == DiagnosticStatus.STALE for s in statuses[-2:-1])
            and statuses[-1].level == DiagnosticStatus.OK
        ),
    )
    assert [status.name[-1] for status in statuses[-2:]] == ["a", "b"]
    assert client.received["mask"]


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGSTOP, signal.SIGKILL])
def test_a_stuck_or_vanished_subscriber_costs_the_others_no_frame(launch, node, street, stop):
    client, rgb = Client(node, TOPIC, ["mask", "overlay"]), np.tile(street[0], (3, 3, 1))
    launch("input_size:=160x120")
    ask_rgb(client, rgb)
    topic = f"{node.get_namespace()}/segmentation/overlay"
    words = ["ros2", "topic", "echo", "--no-daemon", "--field", "width", topic, "sensor_msgs/Image"]
    with psutil.Popen(words, stdout=subprocess.DEVNULL) as other:
        try:
            feed(client, rgb, 5, lambda: node.count_subscribers(topic) == 2)
            ask_rgb(client, rgb)
            other.send_signal(stop)
            for _ in range(40):
                assert client.request(image_message(rgb, client.header(), "rgb8"), 10)
        finally:
            other.kill()


@pytest.mark.slow
def test_it_says_why_an_output_stops_with_a_new_model(launch, node, street):
    client, statuses = Client(node, TOPIC, ["mask", "edges"]), diagnostics(node)
    launch("backend:=cpu", "model:=edge_segnet_camvid", "input_size:=128x96")
    ask_rgb(client, street[0])
    assert set_parameter(client, "model", "dscm_camvid").successful
    why = "The model dscm_camvid gives no edges."
    feed(client, street[0], 10, lambda: statuses and why in statuses[-1].message)
    assert set_parameter(client, "model", "edge_segnet_camvid").successful
    feed(client, street[0], 10, lambda: "edges" not in statuses[-1].message)
