import re
import shutil

import pytest
import typer.main
from bag_support import camera, mounted, record
from manual import GUIDES, PAGES, commands_in
from support import ROOT
from terrain import pose

import seg_ros
from seg_ros.cli.main import app
from seg_ros.geometry.lens import Lens
from seg_ros.imaging.frame import Size
from seg_ros.imaging.image_files import read_rgb, write_image
from seg_ros.imaging.video_files import video_writer
from seg_ros.models.folder import open_model
from seg_ros.training.recipe import load_recipe

# They train, wait for a user, or need a GPU or a cluster. Other tests run such commands.
ONLY_PARSED = {"train", "label", "suggest", "build", "--cluster", "--workers", "--test"}
SLOW_PAGES = {"jetson"}


def ours(page):
    return [words[1:] for words in commands_in(page) if words[0] == "seg_ros"]


def in_this_process(*words):
    assert not app([*map(str, words)], standalone_mode=False), words


@pytest.fixture
def home(tmp_path, monkeypatch, small_camvid, street_bag, rooms):
    """A folder with everything that the manual's commands name."""
    monkeypatch.chdir(tmp_path)
    copies = {"drive": street_bag, "drives/one": street_bag, "photos": small_camvid / "test"}
    copies |= {"rgb": rooms / "images", "depth": rooms / "depth"}
    copies |= {"old": open_model("dscm_camvid").path, "new": open_model("lite_fpn_camvid").path}
    for part, folder in (("rgb", "images"), ("depth", "depth"), ("labels_40", "masks")):
        copies[f"nyuv2/test/{part}"] = rooms / folder
    for name, source in copies.items():
        shutil.copytree(source, name)
    photo = read_rgb(small_camvid / "test" / "0.png")
    write_image(tmp_path / "photo.jpg", photo)
    with video_writer(tmp_path / "drive.mp4", 15) as write:
        write(photo)
    (tmp_path / "classes.txt").write_text("\n".join(open_model("dscm_camvid").card.class_names))


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.stem, marks=pytest.mark.slow if page.stem in SLOW_PAGES else [])
        for page in PAGES
        if ours(page) and page.parent != GUIDES  # test/ros/test_guides.py follows those
    ],
)
def test_the_commands_run(page, home, tmp_path):
    if page.stem == "import":
        in_this_process("export", "dscm_camvid", "--logits", "-o", "net.onnx")
    if page.stem == "bags":
        in_this_process("predict", "drive", "-o", "first", "--views", "mask")
        shutil.move("first/mask", "labels")
        shutil.copy("classes.txt", "labels")
    if page.stem == "driving":
        shutil.rmtree("drive")
        record(
            tmp_path / "drive",
            [*camera(2), *mounted(Lens(Size(24, 24), 99, 99, 12, 12), pose(1, 20))],
        )
    for words in ours(page):
        if ONLY_PARSED & {*words}:
            parsed = typer.main.get_command(app).commands[words[0]].make_context("", words[1:])
            if words[0] == "train" and "start_from" not in " ".join(words):
                load_recipe(parsed.params["recipe"], parsed.params["settings"] or [])
            continue
        for taken in {"out", "report"} & {*words}:  # each example stands alone
            shutil.rmtree(taken, ignore_errors=True)
        in_this_process(*words)
        assert "-o" not in words or (tmp_path / words[words.index("-o") + 1]).exists()


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.stem)
def test_links_and_launch_files_exist(page):
    text = page.read_text()
    for name in re.findall(r"\w+\.launch\.py", text):
        assert (ROOT / "launch" / name).exists()
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_package_has_the_changelog_s_newest_version():
    newest = re.search(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text())[1]
    assert newest == seg_ros.__version__
    assert f"<version>{newest}</version>" in (ROOT / "package.xml").read_text()
    assert f'version="{newest}"' in (ROOT / "setup.py").read_text()
