import numpy as np
import pytest
from support import SMALL_PRESETS

torch = pytest.importorskip("torch")


from onnx_runtime import reference_session
from tensorrt_rules import assert_tensorrt_takes

from seg_ros import Segmenter
from seg_ros.datasets.registry import open_dataset
from seg_ros.errors import SegRosError
from seg_ros.evaluation.scoring import score
from seg_ros.graph.storage import load_graph, packed_kernels
from seg_ros.graph.variants import at_size
from seg_ros.imaging.frame import Size
from seg_ros.models.card import NetworkSpec
from seg_ros.networks.dscm import DscmBlock
from seg_ros.networks.export import export_graph
from seg_ros.networks.parts.deformable import DeformableConv
from seg_ros.networks.registry import NETWORKS, build_network, load_network
from seg_ros.networks.weights import read_weights
from seg_ros.runtime.backends.tensorrt.api import TensorRt
from seg_ros.synthetic.scenes import room_frame
from seg_ros.training.recipe import SHIPPED_RECIPES, load_recipe

DEIT = "{name: deit_tiny_distilled_patch16_224, depth: 4}"
DINO = "{name: vit_small_patch14_reg4_dinov2, depth: 4}"
IMAGE_CENTRES = "network.arguments.centres=image"
PAPER_S_EDGES = ["network.arguments.pad=true", "network.arguments.pool_last_edge_stage=true"]


def small_dfe(**arguments):
    return build_network(
        NetworkSpec("dfe", load_recipe("dfe_nyuv2_short").network.arguments | arguments), 5
    )


def frames(batch=2, multiple=32):
    depth = torch.rand(batch, 2 * multiple, 3 * multiple) * 4
    return {
        "image": torch.randint(0, 255, (*depth.shape, 3), dtype=torch.uint8),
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


def test_every_network_has_a_small_preset_and_the_paper_s():
    assert list(SMALL_PRESETS) == list(NETWORKS)
    papers = [load_recipe(path.stem) for path in SHIPPED_RECIPES.glob("*_paper*")]
    assert {recipe.network.name for recipe in papers} == set(NETWORKS) - {"lite_fpn"}


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(SHIPPED_RECIPES.glob("*_paper*")), ids=lambda p: p.stem)
def test_each_paper_s_preset_fits_its_crop(path):
    recipe = load_recipe(path.stem)
    network = build_network(recipe.network, 7)
    network.add_training_parts(recipe.branch_blocks, recipe.edge_head)
    assert not any(side % network.size_multiple for side in recipe.augmentation.crop)
    with torch.no_grad():
        batch, classes, rows, columns = network(**frames(2, network.size_multiple))["logits"].shape
    assert (batch, classes, rows * 3) == (2, 7, columns * 2)


def test_every_network_learns_a_tiny_batch(trained, rooms):
    scores = score(Segmenter.load(trained.path, "cpu"), open_dataset("folder", rooms, "train"))
    assert scores.pixel_accuracy > 85
    assert scores.miou > 70


def test_every_export_agrees_with_torch(trained):
    assert [(each.domain, each.version) for each in load_graph(trained).opset_import] == [("", 18)]
    frame = room_frame(7, 1, Size(320, 192))  # neither the size it trained at, nor was traced at
    exported, eager = (
        Segmenter.load(trained.path, backend, "fp32", "320x192").segment(frame)
        for backend in ("cpu", "torch")
    )
    assert len(np.unique(eager.labels)) == 3
    assert np.mean(exported.labels == eager.labels) >= 0.999
    np.testing.assert_allclose(exported.logits, eager.logits, atol=0.5)


def test_every_network_s_kernels_are_stored_once_in_fp16(trained):
    network, kernels = load_network(trained), packed_kernels(trained)
    beside = read_weights(trained.path / "weights.safetensors")
    assert not kernels.keys() & beside.keys()
    convolutions = [each for each in network.modules() if isinstance(each, torch.nn.Conv2d)]
    in_torch = sum(each.weight.numel() for each in convolutions)
    assert sum(kernel.size for kernel in kernels.values()) > 0.99 * in_torch
    assert {kernel.dtype.name for kernel in kernels.values()} == {"float16"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "preset",
    [
        [*SMALL_PRESETS["edge_segnet"], "network.arguments.fusion=add"],
        [*SMALL_PRESETS["edge_segnet"], *PAPER_S_EDGES],
        ["class_centre_camvid", f"network.arguments.backbone={DEIT}"],
        ["class_centre_camvid", f"network.arguments.backbone={DINO}", IMAGE_CENTRES],
    ],
    ids=["added edges", "padded", "deit", "dinov2"],
)
def test_the_export_equals_torch_at_other_sizes(preset):
    torch.manual_seed(0)
    network = build_network(load_recipe(preset[0], preset[1:]).network, 5).eval()
    for values in (*network.parameters(), *network.buffers()):
        if values.is_floating_point() and not values.any():  # zeros would hide their part's errors
            torch.nn.init.normal_(values, std=0.05)
    graph = export_graph(network)
    given = frames(3, network.size_multiple)
    inputs = {value.name: given[value.name] for value in graph.graph.input}
    exported = reference_session(graph).run(None, {k: v.numpy() for k, v in inputs.items()})
    for actual, expected in zip(exported, network(**inputs).values(), strict=True):
        np.testing.assert_allclose(actual, expected.detach(), atol=1e-3)
    size = Size.of(inputs["image"][0])
    assert TensorRt(pytest.importorskip("tensorrt_rtx")).build(
        assert_tensorrt_takes(at_size(graph, size)), "fp16"
    )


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


@pytest.mark.parametrize("fusions", [0, 1])
def test_dfe_s_stages_without_a_module_can_add_all_depth(fusions):
    torch.manual_seed(0)
    network = small_dfe(fusions=fusions, add_elsewhere=True)
    network(**frames())["logits"].square().mean().backward()
    modules = network.network.fusions
    assert [each.select is not None for each in modules] == [n < fusions for n in range(4)]
    assert [each.deform is not None for each in modules] == [n < fusions for n in range(4)]
    assert all(each.match[0].weight.grad.any() for each in modules)


def test_the_paper_s_gate_has_one_relu_and_can_learn():
    torch.manual_seed(0)
    network = small_dfe(gate_norm=False)
    network(**frames())["logits"].square().mean().backward()
    for module in network.network.fusions:
        layers = [type(layer).__name__ for layer in module.select.gate]
        assert layers == ["Conv2d", "Conv2d", "ReLU", "Conv2d", "Sigmoid"]
        assert module.select.gate[0].weight.grad.any()


@pytest.mark.parametrize(("pooled", "side"), [(False, 8), (True, 4)])
def test_the_edge_detector_s_last_stage_is_at_an_eighth_or_a_sixteenth(pooled, side):
    narrow = {"widths": [4] * 5, "edge_widths": [4] * 5, "pool_last_edge_stage": pooled}
    rcf, sides = build_network(NetworkSpec("edge_segnet", narrow), 2).network.rcf, []
    rcf.upsample[-1].register_forward_pre_hook(lambda _, given: sides.append(given[0].shape[2]))
    assert rcf(torch.zeros(1, 3, 64, 64)).shape == (1, 6, 64, 64)
    assert sides == [side]


@pytest.mark.parametrize(("update_absent", "moved"), [(False, [0]), (True, [0, 1, 2])])
def test_which_classes_move_the_memory(update_absent, moved):
    arguments = {"backbone": "test_resnet", "width": 8, "update_absent": update_absent}
    network = build_network(NetworkSpec("class_centre", arguments | {"key_width": 8}), 3)
    network.network.coarse.bias.data[0] = 1000
    network(frames()["image"])
    assert network.network.memory.centres.any((1, 2)).nonzero().flatten().tolist() == moved
    assert network.network.attention.query.out_channels == 8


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


@pytest.mark.parametrize("backbone", ["convnext_atto", "regnetx_002"])
def test_other_backbones_fit(backbone):
    paper = load_recipe("dfe_nyuv2_paper", [f"network.arguments.backbone={backbone}"]).network
    with torch.no_grad():
        assert build_network(paper, 40).eval()(**frames(1))["logits"].shape == (1, 40, 16, 24)


def test_unknown_names_list_the_valid_ones():
    with pytest.raises(SegRosError, match="Valid choices: dscm"):
        build_network(NetworkSpec("unet"), 2)
    with pytest.raises(SegRosError, match="Did you mean 'global_pool'"):
        size_of(global_pol=False)
