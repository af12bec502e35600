"""Installs as a new user makes them: outside the checkout, and with nothing from `./run`."""

import json
import os
import pwd
import re
import shutil
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from environment import HOME, find_python, uv_program
from support import ROOT, copy_sources, run

from seg_ros.imaging.image_files import read_image, read_rgb
from seg_ros.models.folder import open_model, shipped_models

pytestmark = [pytest.mark.downloads, pytest.mark.timeout(900)]

JETPACK_6 = ("numpy==1.24.*", "opencv-python-headless==4.5.5.*")
OF_ROS = re.compile(
    r"(AMENT|COLCON|RMW|VIRTUAL)_.*|ROS_(DISTRO|.*VERSION)|(PYTHON|LD_LIBRARY_)PATH"
)
# Those that lean most on NumPy and OpenCV.
ROS_FREE_TESTS = (
    "bag_reading",
    "depth_decoding",
    "geometry",
    "grouping",
    "inputs",
    "messages",
    "pairing",
    "parameters",
    "resize",
    "upsampling",
    "video",
    "without_onnx_runtime",
)


def clean_environment():
    variables = {name: value for name, value in os.environ.items() if not OF_ROS.fullmatch(name)}
    variables["PATH"] = ":".join(each for each in os.get_exec_path() if str(HOME) not in each)
    variables.pop("XDG_CACHE_HOME", None)  # the test's own, which has none of uv's downloads
    return variables


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    path = copy_sources(tmp_path_factory.mktemp("origin") / "seg_ros")
    git = ["git", "-C", path, "-c", "user.name=A", "-c", "user.email=a@example.org"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-nm", "All"]):
        run([*git, "-c", "core.compression=0", *words])
    return path


def scratch_folder():
    """In memory if there is room: a disk can take a minute to delete this many files."""
    memory = os.statvfs("/dev/shm")
    fits = memory.f_bavail * memory.f_frsize > 16e9 and not memory.f_flag & os.ST_NOEXEC
    return tempfile.TemporaryDirectory(dir="/dev/shm" if fits else None)


@pytest.fixture
def folder():
    with scratch_folder() as path:
        yield Path(path)


@pytest.fixture
def shell(folder):
    return lambda *words, ok=True: run(words, ok, cwd=folder, env=clean_environment())


def python_of(*versions):
    return next(filter(None, map(find_python, versions)), None) or pytest.skip(
        f"needs Python {' or '.join(versions)}"
    )


def check_commands(shell, folder, frames, segmenter):
    listed = shell("venv/bin/python", "-m", "seg_ros", "models")
    assert all(name in listed for name in shipped_models())
    shell("venv/bin/seg_ros", "predict", frames / "test", "-o", "out", "--backend", "cpu")
    mask = read_image(folder / "out/mask/0.png", cv2.IMREAD_UNCHANGED)
    assert np.mean(mask == segmenter(read_rgb(frames / "test/0.png")).labels) > 0.98
    dataset = ("--dataset", "camvid", "--root", frames)
    shell("venv/bin/seg_ros", "bag", "create", *dataset, "-o", "bag")
    shell("venv/bin/seg_ros", "evaluate", "--bag", "bag", "--json", "s.json", "--report", "report")
    scores = json.loads((folder / "s.json").read_text())
    assert (scores["frames"], scores["pixel_accuracy"] > 80) == (4, True)


def test_a_wheel_on_the_newest_python(repository, shell, folder, few_frames, segmenter):
    shell(python_of("3.14", "3.13", "3.12"), "-m", "venv", "venv")
    shell(uv_program(), "build", "--python", "venv", "-o", "dist", repository)  # from an sdist
    shell("venv/bin/pip", "install", *folder.glob("dist/*.whl"))
    megabytes = int(shell("du", "-sb", "venv").split()[0]) / 1e6
    print(f"The environment has {megabytes:.0f} MB.")
    assert megabytes < 700
    for unwanted in ("torch", "rclpy", "onnxruntime", "pydantic"):
        assert not list(folder.glob(f"venv/lib/*/*/{unwanted}"))
    check_commands(shell, folder, few_frames, segmenter)

    shutil.copytree(folder / "bag", folder / "other")
    for extra, *words in [
        ("train", "train", "dscm_camvid_short", "--root", few_frames, "-o", "model"),
        ("train", "build", "--backend", "torch"),
        ("video", "predict", few_frames / "test", "-o", "out.mp4"),
        ("cluster", "evaluate", "--bag", "bag", "--bag", "other", "--workers", "2"),
    ]:
        assert f"'.[{extra}]'" in shell("venv/bin/seg_ros", *words, ok=False)
    shell("venv/bin/seg_ros", "quantize", "bag", "--model", "dscm_camvid", "-o", "in_int8")
    assert open_model(folder / "in_int8").card.agreement["int8"] > 90
    assert "needs ROS 2" in shell("venv/bin/segmentation_node", ok=False)


def test_from_git_with_jetpack_6_s_versions(repository, shell, folder, few_frames, segmenter):
    shell(python_of("3.10"), "-m", "venv", "venv")
    # uv is only faster. pip then finds those in place, and checks that they will do.
    tests = ("hypothesis", "mcap-ros2-support", "pytest", "pytest-timeout")
    needs = ("-r", ROOT / "requirements.txt", *JETPACK_6, *tests)
    shell(uv_program(), "pip", "install", "--python", "venv", *needs)
    shell("venv/bin/pip", "install", f"seg_ros[fast,video] @ git+file://localhost{repository}")
    assert re.search(
        r"3\.10\.\d+, NumPy 1\.24\.\d, OpenCV 4\.5", shell("venv/bin/seg_ros", "doctor")
    )
    check_commands(shell, folder, few_frames, segmenter)
    files = (next(repository.glob(f"test/**/test_{name}.py")) for name in ROS_FREE_TESTS)
    print(shell("venv/bin/pytest", "-q", "--basetemp", "inner", *files))


@pytest.mark.parametrize(("python", "held"), [("3.10", JETPACK_6), ("3.12", ["numpy<2"])])
def test_every_run_time_dependency_has_an_aarch64_wheel(shell, folder, python, held):
    (folder / "more.txt").write_text("\n".join(["opencv-python-headless", "cuda-bindings", *held]))
    target = ("--python-platform", "aarch64-manylinux_2_35", "--python-version", python)
    lists = (ROOT / "requirements.txt", "more.txt")
    only_wheels = ("--only-binary", ":all:", "--python", sys.executable)
    pinned = shell(uv_program(), "pip", "compile", *only_wheels, *target, *lists)
    assert "\nopenvino==" in pinned
    assert "\nav==" in pinned


@pytest.fixture(scope="module")
def in_a_fresh_clone(repository, few_frames):
    """Runs commands there as a user who is not root, and has a home with nothing in it."""
    with scratch_folder() as home:
        clone, user = Path(home, "my robots", "seg ros"), {}
        run(["git", "clone", repository, clone])
        shutil.copytree(few_frames / "test", Path(home, "frames"))
        variables = clean_environment() | {"HOME": home}
        variables.pop("SEG_ROS_DATA", None)
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            run(["chown", "-R", f"{nobody.pw_uid}:{nobody.pw_gid}", home])
            user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            variables |= {"USER": nobody.pw_name, "LOGNAME": nobody.pw_name}
        else:
            variables.setdefault("PYENV_ROOT", str(Path.home() / ".pyenv"))
        yield lambda *words: run(words, cwd=clone, env=variables, **user)


def test_the_demo_in_a_fresh_clone(in_a_fresh_clone):
    assert "Labelled 4 frames" in in_a_fresh_clone("./run", "demo", "source:=~/frames")


@pytest.mark.timeout(1800)  # it downloads torch
def test_lint_types_and_a_test_in_a_fresh_clone(in_a_fresh_clone):
    chosen = "test/ros/test_rgbd.py::test_by_default_the_floor_is_no_obstacle"
    assert "1 passed" in in_a_fresh_clone("./run", "test", chosen)
