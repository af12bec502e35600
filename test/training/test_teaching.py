import io
import shutil
import time
from contextlib import closing

import numpy as np
import pytest
from labelling_support import QUICK, scene, without_dinov2, write_bag
from support import SMALL_PRESETS, train

torch = pytest.importorskip("torch")

import msgspec
from torch.nn import functional

from seg_ros import Segmenter
from seg_ros.datasets.registry import open_dataset
from seg_ros.errors import SegRosError
from seg_ros.imaging.frame import Size
from seg_ros.imaging.image_files import write_image
from seg_ros.models.card import NetworkSpec
from seg_ros.models.folder import open_model
from seg_ros.networks.registry import build_network, load_network
from seg_ros.runtime.backends.pytorch import TorchBackend
from seg_ros.sources.sampling import Footage
from seg_ros.support.console import PROGRESS_LINE, console, progress_bar, progress_lines
from seg_ros.synthetic.scenes import room_frame
from seg_ros.synthetic.street import Street
from seg_ros.training import one_network
from seg_ros.training.data.array_file import ArrayFile
from seg_ros.training.data.obstacle_augment import close_up
from seg_ros.training.monitor import Monitor
from seg_ros.training.optimization.losses import SegmentationLoss
from seg_ros.training.recipe import Loss, Teaching, load_recipe
from seg_ros.training.stages import teacher_then_student
from seg_ros.training.teaching import unlabelled
from seg_ros.training.teaching.feature_cache import FeatureCache
from seg_ros.training.teaching.teacher import GraphTeacher, TorchTeacher, open_teacher
from seg_ros.training.temperature import fit_temperature

SMALL_TEACHER = """
network:
  name: class_centre
  arguments:
    backbone: {name: deit_tiny_patch16_224, pretrained: false, depth: 4, embed_dim: 24}
    width: 16
    stage_width: 8
    detail: true
    side_stream: true
    depth: true
dataset: folder
input_size: [128, 96]
batch_size: 2
cached_crops: 8
int8: false
augmentation: {crop: [128, 96]}
"""


def test_the_loss_is_the_divergence_from_the_teacher_and_the_angle_to_its_features():
    torch.manual_seed(0)
    ours, theirs = (
        {"logits": torch.randn(2, 3, 4, 4), "hints": torch.randn(2, 5, 2, 2)} for _ in "ab"
    )
    softened = (functional.log_softmax(each["logits"] / 2, 1) for each in (ours, theirs))
    divergence = functional.kl_div(*softened, log_target=True, reduction="sum") / 32
    angle = 1 - functional.cosine_similarity(ours["hints"], theirs["hints"]).mean()
    loss = SegmentationLoss(Loss(), torch.ones(3)).against_teacher
    void, how = torch.full((2, 4, 4), 255), Teaching(weight=0.5, hints=3)
    torch.testing.assert_close(loss(ours, theirs, void, how), 2 * divergence + 3 * angle)
    assert loss(theirs, theirs, void, how) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize(
    ("lacking", "kind"),
    [("", GraphTeacher), ("int8.json", TorchTeacher), ("weights.safetensors", GraphTeacher)],
)
def test_any_model_folder_teaches_in_the_student_s_order(model_copy, street, lacking, kind):
    if lacking:
        (model_copy / lacking).unlink()
    folder = open_model(model_copy)
    student = msgspec.structs.replace(folder.card, classes=folder.card.classes[::-1])
    recipe = load_recipe("dscm_camvid_short", ["augmentation.crop=[480, 360]"])
    teacher = open_teacher(folder, None, student, recipe, torch.device("cpu"))
    assert isinstance(teacher, kind)
    logits = teacher({"image": torch.tensor(street[0])[None]})["logits"][0].numpy()
    expected = Segmenter.load("dscm_camvid", "cpu", "fp32")(street[0]).logits.argmax(0)
    assert np.mean(10 - logits.argmax(0) == expected) > 0.98


@pytest.mark.slow
def test_a_student_learns_from_its_teacher_what_the_labels_leave_out(
    small_camvid, tmp_path, unexported
):
    for path in (small_camvid / "trainannot").iterdir():
        labels = Street(0).render(int(path.stem), Size(160, 120))[1]
        write_image(path, np.where((labels == 0) | (labels == 1), labels, 11).astype(np.uint8))
    rgb, labels = Street(0).render(1, Size(128, 96))
    settings = ["steps=40", "network.arguments.blocks=[0, 0, 1]", "learning_rate=0.02"]
    settings += ["augmentation.rendered=0", "loss.class_balance=0"]

    def road_found(*more):
        output = tmp_path / str(len(more))
        network = train("dscm_camvid_short", small_camvid, output, *settings, *more)
        found = network(torch.tensor(rgb)[None])["logits"][0].argmax(0).numpy()
        return np.mean(found[labels[4::8, 4::8] == 3] == 3)

    assert road_found() == 0
    assert road_found("teacher.model=dscm_camvid", "teacher.hints=1") > 0.8


def test_a_teacher_needs_the_same_classes(rooms, tmp_path):
    with pytest.raises(SegRosError, match=r"Only one of them has: .*floor"):
        train("dscm_folder", rooms, tmp_path, "teacher.model=dscm_camvid")


def test_the_temperature_undoes_overconfidence(small_camvid):
    folder, frames = open_model("dscm_camvid"), open_dataset("camvid", small_camvid, "val")
    network = load_network(folder)
    segmenter = Segmenter(folder, TorchBackend(folder, "fp32", network=network))
    network.divide_logits(10)
    assert fit_temperature(segmenter, frames) == 1
    network.divide_logits(0.05)
    network.divide_logits(fit_temperature(segmenter, frames) / 3)
    assert fit_temperature(segmenter, frames) == pytest.approx(3, rel=0.05)


def test_cached_features_are_the_backbone_s_and_are_made_once(tmp_path):
    arguments = {"backbone": "resnet10t", "output_stride": 32, "width": 8}
    backbone = build_network(NetworkSpec("class_centre", arguments), 2).network.backbone.eval()
    images, calls = torch.randn(2, 3, 64, 64), []
    expected = backbone(images[[1, 0, 1]])
    backbone.register_forward_hook(lambda *_: calls.append(1))
    with closing(ArrayFile(tmp_path)) as store:
        cache = FeatureCache(backbone, store)
        cache(images)
        torch.testing.assert_close(cache(images[[1, 0, 1]]), expected, rtol=2e-3, atol=2e-3)
    assert len(calls) == 2


@pytest.mark.slow
def test_every_stage_of_an_rgbd_run_resumes(rooms, tmp_path, monkeypatch, capsys):
    footage, output = tmp_path / "footage", tmp_path / "model"
    for number in range(5):
        frame = room_frame(9, number, Size(256, 192))
        write_image(footage / "images" / f"{number}.png", frame.rgb)
        if number:
            write_image(footage / "depth" / f"{number}.png", (1000 * frame.depth).astype(np.uint16))
    (tmp_path / "teacher.yaml").write_text(SMALL_TEACHER)
    name, *settings = SMALL_PRESETS["dfe"]
    settings += ["dataset=folder", "steps=2", f"teacher.recipe={tmp_path / 'teacher.yaml'}"]

    def go(source=footage):
        return train(name, rooms, output, *settings, footage=Footage(source))

    def stopped_in(owner, step):
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
            patch.setattr(owner, step, lambda *_: 1 / 0)
            go()
        return capsys.readouterr().err

    assert "Took 4 unlabelled frames" in stopped_in(Monitor, "validate")
    printed = stopped_in(unlabelled, "write_image")
    assert "Resuming at step 2" in printed
    assert "Took" not in printed
    assert open_model(output / "teacher").card.uses_depth
    with pytest.raises(SegRosError, match="other unlabelled frames"):
        go(rooms)
    printed = stopped_in(Monitor, "validate")
    assert "labelling 4 frames" in printed
    assert "First, the teacher" not in printed
    (output / "unfinished" / "model_labelled" / "00002.png").unlink()
    monkeypatch.setattr(one_network, "write_model", lambda *_: None)
    assert go().uses_depth
    assert "labelling 1 frames.\n" in capsys.readouterr().err
    assert not (output / "unfinished").exists()


def test_what_would_spoil_the_run_is_refused_before_it(rooms, tmp_path):
    (tmp_path / "teacher.yaml").write_text(SMALL_TEACHER)
    settings = ["network.arguments.pretrained=false", f"teacher.recipe={tmp_path / 'teacher.yaml'}"]
    write_image(tmp_path / "covered" / "0.png", np.zeros((48, 64, 3), np.uint8))
    footage, output = Footage(tmp_path / "covered"), tmp_path / "model"
    with pytest.raises(SegRosError, match="covered has no usable frame"):
        train("lite_fpn_folder", rooms, output, *settings, footage=footage)
    export = shutil.copytree(rooms, tmp_path / "export", ignore=shutil.ignore_patterns("*.txt"))
    (export / "labelmap.txt").write_text("background:0,0,0::\nfloor:9,9,0::\nwall:0,9,9::")
    with pytest.raises(SegRosError, match="whatever was left unpainted"):
        train("lite_fpn_folder", export, output, *settings, footage=footage)
    assert not list(output.glob("*"))


@pytest.mark.slow
def test_a_recipe_trains_its_own_teacher_first(rooms, tmp_path, capsys):
    (tmp_path / "teacher.yaml").write_text(
        "network: {name: dscm, arguments: {widths: [4, 6, 8], blocks: [0, 0, 0]}}\n"
        "dataset: camvid\ninput_size: [128, 96]\nlicence: Ours.\nint8: false\n"
    )
    settings = ["dataset=folder", "steps=2", "int8=false", "network.arguments.blocks=[0, 0, 0]"]
    settings += [f"teacher.recipe={tmp_path / 'teacher.yaml'}"]
    train("dscm_camvid", rooms, tmp_path / "model", *settings)
    assert capsys.readouterr().err.count("Training on") == 2
    assert open_model(tmp_path / "model/teacher").card.class_names == ["wall", "floor", "other"]
    assert open_model(tmp_path / "model").card.licence == "It learnt from teacher: Ours."
    assert not (tmp_path / "model" / "unfinished").exists()


def test_strokes_become_whole_masks_in_which_close_ups_are_found(tmp_path, monkeypatch, capsys):
    without_dinov2(monkeypatch)
    root, footage = tmp_path / "data", Footage(write_bag(tmp_path / "drive"))
    for number, rows in enumerate([[10, 85], [15, 80], []]):  # the blank one would be held out
        rgb, labels = scene(number)
        strokes = np.full_like(labels, 255)
        strokes[rows] = labels[rows]
        strokes[rows[:1], :3] = 0  # a person's word stands, though it looks like wall
        write_image(root / "images" / f"{number}.png", rgb)
        write_image(root / "masks" / f"{number}.png", strokes)
    (root / "classes.txt").write_text("floor\nwall")
    given = []

    def stopped(job, _):
        given.append(list(job.data.training))
        raise KeyboardInterrupt

    monkeypatch.setattr(teacher_then_student, "train_network", stopped)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            train("lite_fpn_brush", root, tmp_path / "model", *QUICK, footage=footage)
    assert capsys.readouterr().err.count("Labelled 6 frames") == 1
    frames, is_ground = given[1], np.arange(256) == 0
    assert frames[0].true_labels[10, :5].tolist() == [0, 0, 0, 1, 1]
    for frame, number in zip(frames, [0, 1, *range(6)], strict=True):
        assert np.mean(frame.true_labels == scene(number)[1]) > 0.98
        near = close_up(frame, is_ground, Size(64, 48), np.random.default_rng(0))
        assert (near.true_labels == 1).all()


def test_a_log_gets_lines_while_nothing_advances(monkeypatch):
    monkeypatch.setattr(console, "_file", log := io.StringIO())

    def wait_for(text):
        while text not in log.getvalue():
            time.sleep(0.01)

    with progress_lines(0.01):
        wait_for("Still working")
        with progress_bar("training", 50, done=7):
            wait_for("training: 7 of 50.")
    assert any(map(PROGRESS_LINE.fullmatch, log.getvalue().splitlines()))


@pytest.mark.slow
@pytest.mark.parametrize(("distil", "batches"), [(False, 0), (True, 2)])
def test_with_footage_a_teacher_sees_the_crops_only_if_asked(
    small_camvid, street, tmp_path, monkeypatch, unexported, distil, batches
):
    write_image(tmp_path / "footage" / "0.png", street[0])
    seen, teach = [], GraphTeacher.__call__
    monkeypatch.setattr(GraphTeacher, "__call__", lambda *both: seen.append(1) or teach(*both))
    settings = ["steps=2", "teacher.model=dscm_camvid", f"unlabelled.distil={distil}"]
    footage = Footage(tmp_path / "footage")
    train("dscm_camvid_short", small_camvid, tmp_path / "model", *settings, footage=footage)
    assert len(seen) == batches
