"""No command loses a file, or reports success for an output that is not whole."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from bag_support import camera, contents, noise, record
from in_process import seg_ros
from onnx import TensorProto
from support import ROOT, TINY, command, run, slow_except

from seg_ros.errors import SegRosError
from seg_ros.graph.building import Nodes
from seg_ros.imaging.image_files import write_image
from seg_ros.support.outputs import FileOutput, FolderOutput

SMALL = "--model dscm_camvid --input-size 64x64"
CAMVID = "--dataset camvid --root CamVid"
IMPORT = "import net.onnx --classes two.txt --mean .4,.4,.4 --std .2,.2,.2"
TRAIN = "train dscm_camvid_short --root CamVid steps=2 int8=false temperature=1"
# Each command, and one of the files that it writes.
WRITERS = {
    "predict images": (f"predict CamVid/test {SMALL} -o out", "mask/0.png"),
    "predict video": (f"predict CamVid/test {SMALL} -o out/a.mp4", "a.mp4"),
    "predict bag": (f"predict bags/a {SMALL} --format bag -o out", "out.mcap"),
    "predict bags": (f"predict bags {SMALL} --workers 1 --format video -o out", "a.mp4"),
    "evaluate": (f"evaluate {CAMVID} {SMALL} --json out/a.json --report out", "a.json"),
    "bag create": (f"bag create {CAMVID} -o out/a.mcap", "a.mcap"),
    "export": ("export dscm_camvid -o out/a.onnx", "a.onnx"),
    "import": (f"{IMPORT} -o out", "model.onnx"),
    "quantize": ("quantize CamVid/test --model imported -o out", "int8.json"),
    "suggest": ("suggest CamVid/test --count 1 -o out", "contact_sheet.jpg"),
    "train": (f"{TRAIN} -o out", "model.yaml"),
}


@pytest.fixture
def inputs(tmp_path, monkeypatch, small_camvid):
    monkeypatch.chdir(tmp_path)
    Path("bags").mkdir()
    for name in "ab":
        record(tmp_path / "bags" / name, camera(3))
    graph, rng = Nodes("net"), np.random.default_rng(0)
    features = graph.add("Conv", "x", rng.normal(0, 1, (16, 3, 1, 1)))
    features = graph.add("Conv", graph.add("Relu", features), rng.normal(0, 1, (16, 16, 1, 1)))
    graph.add("Conv", graph.add("Relu", features), rng.normal(0, 1, (2, 16, 1, 1)), out="y")
    ports = ({name: (TensorProto.FLOAT, (1, n, 48, 64))} for name, n in (("x", 3), ("y", 2)))
    onnx.save(graph.model(*ports), "net.onnx")
    Path("two.txt").write_text("a\nb")


def save_before_publishing(patch, file):
    """As a user would, at the last moment."""
    for kind in (FileOutput, FolderOutput):

        def publish(*given, original=kind._publish):
            file.parent.mkdir(exist_ok=True)
            file.write_text("mine")
            original(*given)

        patch.setattr(kind, "_publish", publish)


@pytest.mark.parametrize("name", slow_except(["predict images", "export"], WRITERS))
def test_a_full_disk_a_kill_a_second_writer_and_a_file_added_meanwhile(inputs, monkeypatch, name):
    out, words, result = Path("out"), WRITERS[name][0].split(), Path("out", WRITERS[name][1])
    if name in ("train", "suggest"):
        pytest.importorskip("torch")
    if name == "train":
        words += [*TINY, "network.arguments.blocks=[0, 0, 0]"]
    if name == "quantize":
        seg_ros(*IMPORT.split(), "-o", "imported")

    with monkeypatch.context() as patch:
        save_before_publishing(patch, result)
        with pytest.raises(SegRosError, match="saved while this command ran"):
            seg_ros(*words)
    assert result.read_text() == "mine"
    result.unlink()
    seg_ros(*words, *(["--overwrite"] if name == "evaluate" else []))  # its page was published
    assert result.stat().st_size > 4
    room = max(file.stat().st_size for file in out.rglob("*") if file.is_file()) // 3

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    if name == "suggest":  # it never replaces anything
        shutil.rmtree(out)
    else:
        words.append("--overwrite")
    if name == "predict bags":  # or it would have nothing to do
        words += ["--every", "2"]
    before = contents(out)
    before.pop(".finished/a.mp4", None)  # bookkeeping, which a rerun may clear

    assert "too large" in run(command(*words), ok=False, preexec_fn=fill_the_disk)
    assert before.items() <= contents(out).items()
    assert not list(out.rglob(".partial*"))

    paused = [sys.executable, ROOT / "test" / "helpers" / "paused_command.py", *words]
    with subprocess.Popen(paused, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        assert b"paused\n" in first.stdout
        with pytest.raises(SegRosError, match="Another process is writing"):
            seg_ros(*words)
        first.kill()
    assert list(out.glob(".partial*"))
    assert before.items() <= contents(out).items()

    save_before_publishing(monkeypatch, out / "classes.txt")
    seg_ros(*words)
    assert (out / "classes.txt").read_text() == "mine"
    assert result.stat().st_size > 4
    assert not list(out.rglob(".partial*"))


@pytest.mark.parametrize("name", ["predict images", "predict bag", "import"])
def test_a_folder_may_be_the_current_one_or_a_link(inputs, monkeypatch, tmp_path, name):
    *words, _ = (tmp_path / w if Path(w).exists() else w for w in WRITERS[name][0].split())
    Path("disk").mkdir()
    Path("link").symlink_to("disk")
    seg_ros(*words, "link")
    files = contents(tmp_path / "disk")
    assert files
    assert Path("link").is_symlink()
    monkeypatch.chdir("disk")
    seg_ros(*words, ".", "--overwrite")
    assert len(contents(Path())) == len(files)


def test_a_link_to_a_file_is_followed(tmp_path):
    (tmp_path / "link.onnx").symlink_to("disk/real.onnx")
    for more in ([], ["--overwrite"]):
        seg_ros("export", "dscm_camvid", "-o", tmp_path / "link.onnx", *more)
        assert (tmp_path / "link.onnx").is_symlink()
        assert onnx.load(tmp_path / "disk" / "real.onnx").graph.node


@pytest.mark.parametrize(
    "line",
    [
        "export link --logits -o mine/model.onnx",
        "quantize CamVid/test --model mine -o link",
        f"evaluate {CAMVID} --model mine --json link/int8.json",
        f"evaluate {CAMVID} --json CamVid/test/0.png",
        "evaluate --bag bags/a --json bags/a/metadata.yaml",
        "predict bags/a/a.mcap -o bags/a/a.mcap",
        "predict photos/mask -o photos",
    ],
)
def test_an_input_is_never_the_output(inputs, model_copy, tmp_path, line):
    Path("link").symlink_to(model_copy.rename("mine"))
    write_image(Path("photos/mask/0.png"), noise(0))
    before = contents(tmp_path)
    with pytest.raises(SegRosError, match="the input"):
        seg_ros(*line.split(), "--overwrite")
    assert contents(tmp_path) == before


def test_scores_that_lie_in_the_data_set_can_be_replaced(inputs):
    for _ in range(2):
        seg_ros(
            *f"evaluate {CAMVID} {SMALL} --json CamVid/a.json --report CamVid --overwrite".split()
        )
    assert Path("CamVid/a.json").is_file()


def test_a_recording_is_never_replaced_by_a_new_bag(inputs):
    with pytest.raises(SegRosError, match="not replaced"):
        seg_ros(*f"predict bags/a {SMALL} --format bag -o bags/b --overwrite".split())


def test_overwrite_removes_all_earlier_images_and_none_of_the_user_s(inputs):
    def predict(line):
        seg_ros(*f"predict {line} {SMALL} -o out".split())
        return sorted(str(file.relative_to("out")) for file in Path("out").glob("*/*"))

    predict("CamVid/test/0.png")
    assert len(predict("CamVid/test/1.png")) == 4
    Path("out/mask/0.png").write_text("corrected")
    Path("out/mask/mine.png").write_text("mine")
    left = predict("CamVid/test/2.png --views mask --overwrite")
    assert left == ["mask/0.png", "mask/2.png", "mask/mine.png"]

    Path("out/.seg_ros_results.json").unlink()
    with pytest.raises(SegRosError, match="would be mixed"):
        predict("CamVid/test/2.png --overwrite")
    Path("broken.png").write_text("no")
    shutil.rmtree("out")
    before = predict("CamVid/test/2.png")
    with pytest.raises(SegRosError, match="None of the 1 frames"):
        predict("broken.png --overwrite")
    assert all(Path("out", file).exists() for file in before)


def test_a_failure_while_publishing_puts_the_old_result_back(tmp_path):
    (tmp_path / "old").write_text("old")
    (tmp_path / "z").symlink_to(os.devnull)  # nothing can be moved into it
    output = FolderOutput(tmp_path, earlier=[tmp_path / "old"])
    with pytest.raises(OSError, match="Not a directory"), output.staged() as made:  # noqa: PT012
        (made / "z").mkdir(parents=True)
        (made / "z" / "new").write_text("new")
        (made / "new").write_text("new")
    assert sorted(each.name for each in tmp_path.iterdir()) == ["old", "z"]
