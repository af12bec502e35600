import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from in_process import cli
from PIL import Image, ImageOps
from support import ROOT, SMALL_PRESETS, TINY, command, run, train

torch = pytest.importorskip("torch")

from safetensors import safe_open
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from seg_ros import Segmenter
from seg_ros.datasets.registry import open_dataset
from seg_ros.datasets.survey import survey
from seg_ros.errors import SegRosError
from seg_ros.evaluation.scoring import score
from seg_ros.imaging.frame import Frame, Size
from seg_ros.imaging.image_files import write_image
from seg_ros.imaging.resize import resized
from seg_ros.models.class_list import coloured
from seg_ros.models.folder import open_model
from seg_ros.networks.registry import build_network, load_network
from seg_ros.networks.weights import read_weights, weights_of
from seg_ros.training.data import array_file
from seg_ros.training.data.augment import random_crop
from seg_ros.training.data.frame_cache import FrameCache
from seg_ros.training.data.splits import Splits, open_splits
from seg_ros.training.monitor import Monitor
from seg_ros.training.one_network import TrainingJob, train_network
from seg_ros.training.optimization.losses import SegmentationLoss, edge_loss, edges_of
from seg_ros.training.optimization.schedule import phases
from seg_ros.training.processes import join_processes
from seg_ros.training.recipe import SHIPPED_RECIPES, Augmentation, Loss, load_recipe
from seg_ros.training.state import TrainingState

STORED_CHECKPOINT = ROOT / "test" / "stored" / "checkpoint_format_1.safetensors"
STORED_SHAPE = ["network.arguments.widths=[4, 6, 8]", "network.arguments.blocks=[0, 0, 1]"]


@given(st.integers(0, 1000))
def test_crops_keep_labels_on_their_pixels(seed):
    rng = np.random.default_rng(seed)
    labels = np.kron(rng.integers(0, 2, (6, 8)), np.ones((20, 20))).astype(np.uint8)
    rgb = np.dstack([labels * 255] * 3)
    frame = Frame(rgb, "", labels, labels.astype(np.float32))
    crop = random_crop(
        frame, Augmentation((96, 96), stretch=seed % 2 / 4, tilt=seed % 3 * 3), 2, rng
    )
    cropped = crop.true_labels
    assert crop.depth[crop.rgb[..., 0] > 200].all()
    assert not crop.depth[crop.rgb[..., 0] < 50].any()
    shade = crop.rgb[..., 0].reshape(48, 2, 48, 2).mean((1, 3))
    assert (cropped[shade > 245] != 0).all()
    assert (cropped[shade < 10] != 1).all()
    assert np.mean(cropped != 255) > 0.75


def test_the_loss_is_torch_s_weighted_cross_entropy_plus_dice():
    torch.manual_seed(0)
    logits, weights = torch.randn(2, 3, 4, 4), torch.tensor([1.0, 2.0, 3.0])
    labels = torch.randint(0, 3, (2, 4, 4))
    labels[0, 0] = 255
    entropy = torch.nn.functional.cross_entropy(logits, labels, weights, ignore_index=255)
    soft = logits.softmax(1).permute(0, 2, 3, 1)[labels != 255]
    hard = torch.nn.functional.one_hot(labels[labels != 255])
    dice = 1 - (2 * (soft * hard).sum(0) / (soft + hard).sum(0)).mean()
    criterion = SegmentationLoss(Loss(dice=0.5), weights)
    assert criterion({"logits": logits}, labels).item() == pytest.approx(
        (entropy + dice / 2).item()
    )
    assert criterion({"logits": logits}, torch.full_like(labels, 255)) == 0


def test_hard_example_mining_averages_the_worst_pixels():
    torch.manual_seed(0)
    logits, labels = torch.randn(2, 3, 5, 5), torch.randint(0, 3, (2, 5, 5))
    labels[:, 0] = 255
    each = torch.nn.functional.cross_entropy(logits, labels, ignore_index=255, reduction="none")
    criterion = SegmentationLoss(Loss(dice=0, hardest=0.25), torch.ones(3))
    torch.testing.assert_close(
        criterion({"logits": logits}, labels), each.ravel().topk(10)[0].mean()
    )
    assert criterion({"logits": logits}, torch.full_like(labels, 255)) == 0


def test_edges_lie_between_classes_and_not_around_void():
    labels = torch.tensor([[[0, 0, 1, 1, 255], [0, 0, 1, 1, 255], [2, 0, 1, 1, 1]]])
    expected = [[[0, 1, 1, 0, 0], [1, 1, 1, 0, 0], [1, 1, 1, 0, 0]]]
    assert edges_of(labels).int().tolist() == expected
    sure = 40 * torch.tensor(expected)[:, None] - 20.0
    assert edge_loss(sure, labels) < 1e-6
    assert edge_loss(torch.full_like(sure, -20), labels) == pytest.approx(10)


@pytest.mark.parametrize(("balance", "share"), [(0, 0.1), (0.5, 0.25), (1, 0.5)])
def test_edge_balance_sets_the_edges_share_of_the_loss(balance, share):
    labels = torch.tensor([[[0] * 10 + [1] * 10 + [255] * 5]])  # 2 of 20 are edges
    outputs = {
        "logits": 40 * torch.stack([labels == 0, labels == 1], 1).float(),
        "edge_logits": torch.full((1, 1, 1, 25), -20.0),
    }
    criterion = SegmentationLoss(Loss(dice=0, edge_balance=balance), torch.ones(2))
    assert criterion(outputs, labels) == pytest.approx(20 * share)


@given(st.integers(1, 60), st.floats(0, 1))
def test_the_phases_cover_each_step_and_each_sample_once(steps, share):
    start = f"frozen_start={{share: {share}, batch_size: 3, learning_rate: 0.5}}"
    recipe = load_recipe("deeplab_dbb_camvid", [f"steps={steps}", start])
    plan = [(phase, step) for phase in phases(recipe) for step in phase.steps]
    assert [step for _, step in plan] == list(range(steps))
    samples = [number for phase, step in plan for number in phase.samples(step)]
    assert samples == list(range(len(samples)))
    assert all(0 < phase.learning_rate(step, recipe) <= phase.peak_rate for phase, step in plan)


@pytest.mark.parametrize(
    "preset",
    [
        ["dscm_camvid_short", "edge_head=true", "branch_blocks=true", "weight_average=0.9"],
        [
            "dscm_camvid_short",
            "optimizer=adamw",
            "loss.hardest=0.5",
            "teacher={model: dscm_camvid, hints: 1}",
        ],
        [*SMALL_PRESETS["class_centre"], "optimizer=sgd", "frozen_start.share=0.7"],
        [*SMALL_PRESETS["deeplab_dbb"], "frozen_start.share=0.3"],
    ],
    ids=["parts", "adamw", "stopped frozen", "stopped thawed"],
)
def test_a_resumed_run_ends_with_the_same_weights(
    small_camvid, tmp_path, monkeypatch, unexported, preset
):
    def weights(name):
        settings = [*preset[1:], "steps=6", "validate_every=3"]
        return train(preset[0], small_camvid, tmp_path / name, *settings).state_dict()

    with monkeypatch.context() as patch:
        patch.setattr(Monitor, "validate", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            weights("stopped")
    with safe_open(tmp_path / "stopped" / "checkpoint.safetensors", "pt") as file:
        assert file.metadata()["step"] == "3"
    torch.testing.assert_close(weights("stopped"), weights("whole"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("order", "they were wall, floor, other, and are now floor, wall, other"),
        ("new class", "are now wall, floor, other, person"),
        ("train/masks", "training frames or their labels have changed"),
        ("train/images", "training frames or their labels have changed"),
        ("val/masks", "validation frames or their labels have changed"),
    ],
)
def test_a_run_resumes_only_on_its_own_data(tmp_path, monkeypatch, unexported, change, message):
    data, output = tmp_path / "data", tmp_path / "model"
    rng = np.random.default_rng(0)
    for split in ("train", "val"):
        write_image(data / split / "images/a.png", rng.integers(0, 256, (48, 64, 3), np.uint8))
        write_image(data / split / "masks/a.png", rng.integers(0, 3, (48, 64), np.uint8))
    (data / "classes.txt").write_text("wall\nfloor\nother")
    settings = ["dataset=folder", "steps=2", "validate_every=1", *STORED_SHAPE]
    with monkeypatch.context() as patch:
        patch.setattr(Monitor, "validate", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            train("dscm_camvid_short", data, output, *settings)
    checkpoint = (output / "checkpoint.safetensors").read_bytes()

    changed = shutil.copytree(data, tmp_path / "changed")
    if change == "order":
        (changed / "classes.txt").write_text("floor\nwall\nother")
    elif change == "new class":
        (changed / "classes.txt").write_text("wall\nfloor\nother\nperson")
    else:  # mirrored, so that each class keeps its number of pixels
        ImageOps.mirror(Image.open(data / change / "a.png")).save(changed / change / "a.png")
    with pytest.raises(SegRosError, match=message):
        train("dscm_camvid_short", changed, output, *settings)
    assert (output / "checkpoint.safetensors").read_bytes() == checkpoint
    train("dscm_camvid_short", data.rename(tmp_path / "moved"), output, *settings)
    assert not (output / "checkpoint.safetensors").exists()


def test_a_checkpoint_of_format_1_refuses_another_number_of_classes(small_camvid, tmp_path):
    shutil.copy(STORED_CHECKPOINT, tmp_path / "checkpoint.safetensors")
    recipe = load_recipe("dscm_camvid_short", [*TINY, *STORED_SHAPE, "steps=4", "validate_every=3"])
    splits = (
        replace(each, classes=[*each.classes, *coloured(["new"])])
        for each in open_splits(recipe, small_camvid)
    )
    with pytest.raises(SegRosError, match="another number of classes"), join_processes() as one:
        train_network(TrainingJob(recipe, Splits(*splits), tmp_path, "", overwrite=False), one)


def test_a_stored_checkpoint_of_format_1_resumes(small_camvid, tmp_path, unexported):
    """It is at step 3 of 4. That last step is too small to move the weights far."""
    shutil.copy(STORED_CHECKPOINT, tmp_path / "checkpoint.safetensors")
    newer_than_it = "augmentation.close_up=0"  # as the recipes of the papers have it
    settings = [*STORED_SHAPE, "steps=4", "validate_every=3", newer_than_it]
    network = train("dscm_camvid_short", small_camvid, tmp_path, *settings)
    before = read_weights(STORED_CHECKPOINT)
    moves = [(v - before[f"network/{k}"]).abs().max() for k, v in network.named_parameters()]
    assert 0 < max(moves) < 0.002


@pytest.mark.parametrize("share", [1, 0.5])
def test_a_frozen_start_trains_only_the_decoder(rooms, tmp_path, unexported, share):
    name, *settings = SMALL_PRESETS["deeplab_dbb"]
    settings += ["dataset=folder", "steps=2", f"frozen_start.share={share}"]
    after = train(name, rooms, tmp_path, *settings).network
    torch.manual_seed(0)
    before = build_network(load_recipe(name, settings).network, 3).network
    stems = (network.backbone.body.conv_stem.weight for network in (before, after))
    assert torch.equal(*stems) == (share == 1)
    assert not torch.equal(before.classifier.weight, after.classifier.weight)


def test_the_average_follows_the_weights():
    recipe = load_recipe("dscm_camvid_short", ["weight_average=0.75"])
    state = TrainingState(build_network(recipe.network, 2), recipe)
    state.steps_done = 100
    for value in (0, 8, 8):
        state.network.network.classifier.bias.data.fill_(value)
        state.step(0)
    assert state.kept_network.network.classifier.bias.tolist() == [3.5, 3.5]


def test_a_share_of_the_starting_weights_is_kept(small_camvid, tmp_path, monkeypatch, unexported):
    def weights(share):
        settings = ["start_from=dscm_camvid", "steps=2", "validate_every=1", f"keep_start={share}"]
        output = tmp_path / str(share)
        return train("dscm_camvid_short", small_camvid, output, *settings).state_dict()

    with monkeypatch.context() as patch:  # a resumed run still knows its start
        patch.setattr(Monitor, "validate", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            weights(0.25)
    blended, tuned = weights(0.25), weights(0)
    start = load_network(open_model("dscm_camvid")).state_dict()
    floats = [name for name, values in start.items() if values.is_floating_point()]
    moved = [name for name in floats if not start[name].equal(tuned[name])]
    assert len(moved) > 100
    for name in moved:
        torch.testing.assert_close(blended[name], 0.25 * start[name] + 0.75 * tuned[name])


@pytest.mark.parametrize("start", ["", "dscm_camvid"])
def test_a_start_that_lacks_the_classes_cannot_be_kept(rooms, tmp_path, start):
    settings = ["dataset=folder", f"start_from={start}", "keep_start=0.5"]
    with pytest.raises(SegRosError, match="keep_start needs"):
        train("dscm_camvid_short", rooms, tmp_path / "model", *settings)


@pytest.mark.parametrize("same_classes", [True, False])
def test_fine_tuning_keeps_all_but_the_classifier(
    small_camvid, rooms, tmp_path, unexported, same_classes
):
    root, dataset = (small_camvid, "camvid") if same_classes else (rooms, "folder")
    settings = [f"dataset={dataset}", "steps=1", "learning_rate=1e-9"]
    tuned = dict(train("dscm_folder", root, tmp_path, *settings).named_parameters())
    shipped = weights_of(open_model("dscm_camvid"))
    changed = [
        name
        for name, values in tuned.items()
        if values.shape != shipped[name].shape or (values - shipped[name]).abs().max() > 1e-6
    ]
    assert changed == [f"network.classify.1.{n}" for n in ("weight", "bias") if not same_classes]


def test_fine_tuning_needs_the_same_network():
    assert load_recipe("dscm_folder", ["start_from=dfe_nyuv2"]).network.name == "dfe"
    with pytest.raises(SegRosError, match="dscm_camvid is a dscm, not a dfe"):
        load_recipe("dfe_nyuv2_short", ["start_from=dscm_camvid"])


@pytest.mark.slow
def test_two_processes_end_with_the_same_weights_and_memory(rooms, tmp_path):
    name, *settings = SMALL_PRESETS["class_centre"]
    settings += ["dataset=folder", "steps=6", "batch_size=4", "frozen_start.share=0.5"]
    script = tmp_path / "each.py"
    script.write_text(
        "import os, safetensors.torch, support\n"
        f"network = support.train({name!r}, {str(rooms)!r}, 'model', *{settings!r})\n"
        "state = {name: each.contiguous() for name, each in network.state_dict().items()}\n"
        "safetensors.torch.save_file(state, os.environ['RANK'])\n"
    )
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    paths = f"{ROOT}:{ROOT / 'test' / 'helpers'}"
    variables = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": paths}
    address = ["--master-addr=127.0.0.1", f"--master-port={port}"]
    assert "in 2 processes" in run([*torchrun, *address, script], cwd=tmp_path, env=variables)
    first, second = (read_weights(tmp_path / rank) for rank in "01")
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    assert first["network.memory.centres"].any()
    saved = weights_of(open_model(tmp_path / "model"))
    assert torch.equal(saved["network.memory.centres"], first["network.memory.centres"])


def test_frames_come_back_from_the_cache_and_past_its_limit(rooms, tmp_path, monkeypatch):
    monkeypatch.setattr(array_file, "MAX_BYTES", 30_000)
    dataset = open_dataset("folder", rooms, "test")
    with closing(array_file.ArrayFile(tmp_path)) as store:
        cache = FrameCache(dataset, Size(64, 48), store)
        survey(dataset, cache.add)
        assert sum(bool(store.get(index)) for index in range(3)) == 1
        for index, frame in enumerate(dataset):
            np.testing.assert_equal(vars(cache.frame(index)), vars(resized(frame, Size(64, 48))))
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_killed_command_resumes_and_ends_with_a_model(small_camvid, tmp_path):
    output = tmp_path / "my model"
    words = ["train", "dscm_camvid_short", "--root", small_camvid, "-o", output, *TINY]
    words += ["steps=90", "validate_every=30", "network.arguments.blocks=[0, 0, 2]"]
    with subprocess.Popen(command(*words)) as process:
        while process.poll() is None and not (output / "checkpoint.safetensors").exists():
            time.sleep(0.02)
        process.kill()
    assert "seed was 0" in cli(*words, "seed=1", ok=False)
    assert "Resuming at step" in cli(*words)

    segmenter = Segmenter.load(output, "cpu", "fp32")
    scores = score(segmenter, open_dataset("camvid", small_camvid, "val"))
    assert scores.pixel_accuracy > 60
    assert scores.miou == pytest.approx(segmenter.model.card.validation_miou["fp32"], abs=0.01)
    assert "already exists" in cli(*words, ok=False)

    events = EventAccumulator(str(output / "tensorboard")).Reload()
    assert [event.step for event in events.Scalars("train/loss")] == list(range(10, 91, 10))
    assert events.Scalars("val/mIoU")[-1].value == pytest.approx(scores.miou, abs=0.5)
    assert events.Images("prediction and labels/0")[-1].width == 960


@pytest.mark.parametrize("path", sorted(SHIPPED_RECIPES.iterdir()), ids=lambda path: path.stem)
def test_shipped_recipes_take_overrides(path):
    recipe = load_recipe(path.stem, ["learning_rate=1e-3", "loss.dice=0"])
    assert (recipe.learning_rate, recipe.loss.dice) == (0.001, 0)


@pytest.mark.parametrize("name", ["lite_fpn_camvid", "dscm_camvid", "dfe_nyuv2"])
def test_a_gpu_does_not_wait_for_a_teachers_scores_on_the_cpu(name):
    teacher = load_recipe(load_recipe(name).teacher.recipe)
    assert not teacher.score_precisions
    assert not teacher.int8


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("step=5", "mean 'steps'"),
        ("loss.dic=1", "mean 'dice'"),
        ("steps=0", ">= 1"),
        ("5", "key=value"),
    ],
)
def test_bad_overrides_name_the_cause(override, message):
    with pytest.raises(SegRosError, match=message):
        load_recipe("dscm_camvid_short", [override])
