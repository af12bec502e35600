import shutil

import msgspec
import pytest
from in_process import cli
from support import train

torch = pytest.importorskip("torch")

from seg_ros.datasets.registry import open_dataset
from seg_ros.errors import SegRosError
from seg_ros.models.card import NetworkSpec
from seg_ros.models.folder import open_model
from seg_ros.networks.parts.backbone import TimmModel
from seg_ros.networks.weights import weights_of
from seg_ros.support.typed_yaml import to_yaml
from seg_ros.training.new_network import new_network
from seg_ros.training.recipe import Teaching, load_recipe

BORROWING = ["dataset=folder", "backbone_from=lite_fpn_camvid"]


@pytest.fixture
def start(rooms):
    def make(name, *settings, download=False):
        data = open_dataset("folder", rooms, "train")
        return new_network(load_recipe(name, settings), data, "", None, download)

    return make


def test_a_frozen_backbone_is_the_other_model_s_and_brings_its_licence(
    rooms, tmp_path, unexported, start
):
    settings = [*BORROWING, "network.arguments.frozen_stages=4", "steps=1"]
    trained = train("deeplab_dbb_camvid", rooms, tmp_path, *settings).state_dict()
    theirs = weights_of(open_model("lite_fpn_camvid"))
    backbone = {name: values for name, values in theirs.items() if ".backbone." in name}
    assert len(backbone) > 100
    torch.testing.assert_close(
        {name: trained[name] for name in backbone}, backbone, rtol=0, atol=0, check_dtype=False
    )
    licence = start("deeplab_dbb_camvid", *BORROWING)[1].licence
    assert licence.startswith("It started from the backbone of lite_fpn_camvid: CC BY-NC")


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ([], True),
        (["dataset=camvid"], True),
        (["start_from="], True),
        (BORROWING, True),
        (["dataset=folder"], False),
        (["backbone_from="], False),
    ],
)
def test_a_shipped_recipe_keeps_its_backbone_only_on_its_own_data(settings, kept):
    assert bool(load_recipe("class_centre_camvid", settings).backbone_from) == kept


@pytest.mark.parametrize("name", ["class_centre_camvid", "deeplab_dbb_camvid"])
def test_a_shipped_teacher_stays_only_with_its_own_data(name):
    assert load_recipe(name).teacher.model == "lite_fpn_camvid"
    assert not load_recipe(name, ["teacher.model="]).teacher.model
    assert load_recipe(name, ["dataset=folder"]).teacher == Teaching()
    assert load_recipe(name, ["dataset=folder", "teacher.model=mine"]).teacher.model == "mine"


def test_the_imagenet_backbone_that_takes_its_place_is_not_frozen():
    arguments = load_recipe("class_centre_camvid", ["dataset=folder"]).network.arguments
    assert "frozen_stages" not in arguments


def test_it_never_replaces_the_backbone_of_start_from(tmp_path):
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text("{backbone_from: lite_fpn_ground, dataset: camvid, input_size: [64, 64]}")
    tuning = "start_from=lite_fpn_camvid"
    assert not load_recipe(str(recipe), [tuning]).backbone_from
    with pytest.raises(SegRosError, match="cannot go with backbone_from"):
        load_recipe(str(recipe), [tuning, "backbone_from=lite_fpn_ground"])


@pytest.mark.parametrize(
    "settings",
    [
        ["dscm_camvid_short", *BORROWING],
        ["deeplab_dbb_camvid", "dataset=folder", "backbone_from=dscm_camvid"],
        ["deeplab_dbb_camvid", *BORROWING, "network.arguments.backbone=mobilenetv2_050"],
    ],
    ids=["we have none", "it has none", "another width"],
)
def test_another_backbone_is_refused(start, settings):
    with pytest.raises(SegRosError, match="does not have this network's backbone"):
        start(*settings)


def test_an_import_is_refused(start, model_copy):
    card = msgspec.structs.replace(open_model(model_copy).card, network=NetworkSpec("imported"))
    (model_copy / "model.yaml").write_bytes(to_yaml(card))
    with pytest.raises(SegRosError, match="my model was imported"):
        start("deeplab_dbb_camvid", "dataset=folder", f"backbone_from={model_copy}")


def test_a_second_pretrained_backbone_is_still_fetched(start, monkeypatch):
    fetched, create = [], TimmModel.create

    def offline(model, download, **options):
        if download:
            fetched.append(model.name)
        return create(model, False, **options)

    monkeypatch.setattr(TimmModel, "create", offline)
    start("deeplab_dbb_camvid", *BORROWING, download=True)
    assert not fetched
    backbones = ["backbone=mobilenetv2_100", "depth_backbone=test_resnet"]
    start("dfe_folder", *BORROWING, *(f"network.arguments.{b}" for b in backbones), download=True)
    assert "test_resnet" in fetched


def test_a_run_may_not_replace_the_model_that_lends_its_backbone(rooms, tmp_path):
    donor = shutil.copytree(open_model("lite_fpn_camvid").path, tmp_path / "donor")
    words = ["train", "deeplab_dbb_camvid", "--root", rooms, "-o", donor, "--overwrite"]
    said = cli(*words, "dataset=folder", f"backbone_from={donor}", ok=False)
    assert "needs its backbone_from" in said
