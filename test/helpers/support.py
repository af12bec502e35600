import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from seg_ros.sources.media import evenly_spaced

ROOT = Path(__file__).resolve().parents[2]

OFFLINE = ["network.arguments.pretrained=false", "network.arguments.frozen_stages=0"]
OFFLINE += ["backbone_from="]
# An export takes time by the layer, so only the default model keeps its whole backbone.
SHALLOW = [*OFFLINE, "network.arguments.backbone=test_efficientnet"]
SMALL_PRESETS = {
    "dscm": ["dscm_camvid_short", "network.arguments.blocks=[0, 1, 2]"],
    "dfe": ["dfe_nyuv2_short", *SHALLOW],
    "deeplab_dbb": ["deeplab_dbb_camvid", *SHALLOW],
    "edge_segnet": [
        "edge_segnet_camvid",
        "learning_rate=0.01",
        "then=[]",
        "network.arguments.depths=[1, 1, 2, 2]",
    ],
    "class_centre": ["class_centre_camvid", *OFFLINE, "network.arguments.backbone=test_resnet"],
    "lite_fpn": ["lite_fpn_camvid_short", *OFFLINE],
}
TINY = ["input_size=[128, 96]", "augmentation.crop=[128, 96]", "batch_size=2"]
TINY += ["augmentation.scale=[1, 1]"]


def slow_except(quick, cases):
    """`cases` as parameters, of which `./run test` runs only the `quick` ones."""
    assert set(quick) <= set(cases)
    return [pytest.param(each, marks=[] if each in quick else pytest.mark.slow) for each in cases]


def thinned(dataset, count):
    """With only `count` of its frames, evenly spaced."""
    return replace(
        dataset, samples=[dataset.samples[i] for i in evenly_spaced(len(dataset), count)]
    )


def command(*words):
    return [sys.executable, "-m", "seg_ros", *map(str, words)]


def run(words, ok=True, timeout=None, **options):
    """The command's output and errors as one text, after checking its status."""
    with subprocess.Popen(
        [*map(str, words)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    ) as process:
        try:
            printed, _ = process.communicate(timeout=timeout)
        except BaseException:  # such as either time limit
            kill_with_children(process.pid)
            raise
    assert (process.returncode == 0) == ok, printed
    assert "Traceback" not in printed, printed
    return printed


def kill_with_children(pid):
    """The nodes of a killed launch would stay, and disturb every later test."""
    import psutil

    parent = psutil.Process(pid)
    for process in (*parent.children(recursive=True), parent):
        with suppress(psutil.NoSuchProcess):
            process.kill()


def cli(*words, ok=True):
    return run(command(*words), ok)


def train(recipe, root, output, *settings, footage=None):
    """In this process, on tiny crops. Returns the network."""
    from seg_ros.training.processes import join_processes
    from seg_ros.training.recipe import load_recipe
    from seg_ros.training.stages import runs

    with join_processes() as processes:
        loaded = load_recipe(recipe, [*TINY, *settings])
        return runs.train(loaded, Path(root), Path(output), "", False, processes, footage)


def copy_sources(target):
    """The working tree as a clone has it, with the changes that are not committed yet."""
    made = ("*.egg-info", "__pycache__", "build", "dist", "install", "log", "*.mp4")
    return shutil.copytree(ROOT, target, ignore=shutil.ignore_patterns(".*", *made))
