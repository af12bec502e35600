import numpy as np
import pytest

torch = pytest.importorskip("torch")

from seg_ros.errors import SegRosError
from seg_ros.graph.reference import reference_session
from seg_ros.models.card import NetworkSpec
from seg_ros.networks.deformable import DeformableConv
from seg_ros.networks.dscm import DscmBlock
from seg_ros.networks.export import export_graph
from seg_ros.networks.registry import NETWORKS, build_network
from seg_ros.training.recipe import load_recipe

SMALL = {"dscm": "dscm_camvid", "dfe": "dfe_nyuv2"}


def small_dfe(**arguments):
    return build_network(
        NetworkSpec("dfe", load_recipe("dfe_nyuv2").network.arguments | arguments), 5
    )


def frames(batch=2):
    depth = torch.rand(batch, 64, 96) * 4
    return {
        "image": torch.randint(0, 255, (batch, 64, 96, 3), dtype=torch.uint8),
        "depth": depth * (depth > 1),
    }


def size_of(**arguments):
    return sum(p.numel() for p in build_network(NetworkSpec("dscm", arguments), 11).parameters())


def test_dscm_has_the_paper_s_size():
    assert 600_000 <= size_of() <= 720_000


@pytest.mark.parametrize("part", ["channel_attention", "spatial_attention", "global_pool"])
def test_each_ablation_removes_its_part(part):
    assert size_of(**{part: False}) < size_of()
    network = build_network(NetworkSpec("dscm", {part: False}), 11)
    network(torch.randint(0, 255, (2, 32, 32, 3), dtype=torch.uint8))["logits"].sum().backward()
    assert all(parameter.grad is not None for parameter in network.parameters())


def test_a_block_s_halves_see_different_distances():
    torch.manual_seed(0)
    features = torch.randn(1, 32, 21, 21, requires_grad=True)
    DscmBlock(32, (2, 8)).eval()(features)[0, :, 10, 10].sum().backward()
    rows = [
        half.abs().sum((0, 2)).nonzero().flatten().tolist() for half in features.grad[0].split(16)
    ]
    assert rows == [[8, 10, 12], [2, 10, 18]]


@pytest.mark.parametrize("name", NETWORKS)
def test_the_export_equals_torch_at_other_sizes(name):
    torch.manual_seed(0)
    network = build_network(load_recipe(SMALL[name]).network, 5).eval()
    for parameter in network.parameters():  # parts that start at zero would hide their errors
        if not parameter.any():
            torch.nn.init.normal_(parameter, std=0.05)
    graph = export_graph(network)
    assert [(each.domain, each.version) for each in graph.opset_import] == [("", 18)]
    inputs = {value.name: frames(3)[value.name] for value in graph.graph.input}
    exported = reference_session(graph).run(None, {k: v.numpy() for k, v in inputs.items()})
    for actual, expected in zip(exported, network(**inputs).values(), strict=True):
        np.testing.assert_allclose(actual, expected.detach(), atol=1e-3)


def test_the_deformable_convolution_is_torchvision_s():
    torch.manual_seed(0)
    conv, features, offsets = (
        DeformableConv(4, 6),
        torch.randn(2, 4, 7, 9),
        torch.randn(2, 18, 7, 9) * 3,
    )
    kernel = conv.mix.weight.view(6, 4, 3, 3)
    expected = pytest.importorskip("torchvision.ops").deform_conv2d(
        features, offsets, kernel, padding=1
    )
    torch.testing.assert_close(conv(features, offsets), expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"select": False},
        {"offsets_from": "colour"},
        {"offsets_from": "none"},
        {"fusions": 1},
        {"fusions": 0},
    ],
    ids=str,
)
def test_dfe_s_ablations(arguments):
    torch.manual_seed(0)
    network, inputs = small_dfe(**arguments), frames()
    outputs = network(**inputs)
    assert outputs["logits"].shape == (2, 5, 16, 24)
    assert network.uses_depth == (arguments != {"fusions": 0})
    assert ("gate" in outputs) == (network.uses_depth and "select" not in arguments)
    network.eval()
    farther = network(inputs["image"], inputs["depth"] * 2)["logits"]
    assert torch.equal(farther, network(**inputs)["logits"]) != network.uses_depth


def test_a_closed_gate_shuts_depth_out_and_a_new_one_can_learn():
    torch.manual_seed(0)
    network, inputs = small_dfe(), frames()
    network(**inputs)["logits"].square().mean().backward()
    for module in network.network.fusions:
        assert module.select.gate[0][0].weight.grad.any()
        torch.nn.init.constant_(module.select.gate[-2].bias, -200)
    network.eval()
    without = network(inputs["image"], inputs["depth"] * 0)
    torch.testing.assert_close(network(**inputs), without)


def test_a_frozen_stage_keeps_its_weights_and_statistics():
    backbone = small_dfe().train().network.backbone.body
    assert (backbone.conv_stem.weight.requires_grad, backbone.bn1.training) == (False, False)
    assert not any(parameter.requires_grad for parameter in backbone.blocks[1].parameters())
    assert all(parameter.requires_grad for parameter in backbone.blocks[2].parameters())


@pytest.mark.parametrize("backbone", ["resnet50", "resnet101", "convnext_atto", "regnetx_002"])
def test_other_backbones_fit(backbone):
    paper = load_recipe("dfe_nyuv2_paper", [f"network.arguments.backbone={backbone}"]).network
    with torch.no_grad():
        assert build_network(paper, 40).eval()(**frames(1))["logits"].shape == (1, 40, 16, 24)


def test_unknown_names_list_the_valid_ones():
    with pytest.raises(SegRosError, match="Valid choices: dscm"):
        build_network(NetworkSpec("unet"), 2)
    with pytest.raises(SegRosError, match="Did you mean 'global_pool'"):
        size_of(global_pol=False)
