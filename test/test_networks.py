import numpy as np
import pytest

torch = pytest.importorskip("torch")

from seg_ros.errors import SegRosError
from seg_ros.graph.reference import reference_session
from seg_ros.models.card import NetworkSpec
from seg_ros.networks.dscm import DscmBlock
from seg_ros.networks.export import export_graph
from seg_ros.networks.registry import NETWORKS, build_network


def size_of(**arguments):
    return sum(p.numel() for p in build_network(NetworkSpec("dscm", arguments), 11).parameters())


def test_dscm_has_the_paper_s_size():
    assert 600_000 <= size_of() <= 720_000


@pytest.mark.parametrize("part", ["channel_attention", "spatial_attention", "global_pool"])
def test_each_ablation_removes_its_part(part):
    assert size_of(**{part: False}) < size_of()
    network = build_network(NetworkSpec("dscm", {part: False}), 11)
    network(torch.randint(0, 255, (2, 32, 32, 3), dtype=torch.uint8)).sum().backward()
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
    network = build_network(NetworkSpec(name), 5).eval()
    graph = export_graph(network)
    assert [(each.domain, each.version) for each in graph.opset_import] == [("", 18)]
    image = torch.randint(0, 255, (3, 64, 96, 3), dtype=torch.uint8)
    exported = reference_session(graph).run(["logits"], {"image": image.numpy()})[0]
    np.testing.assert_allclose(exported, network(image).detach(), atol=1e-4)


def test_unknown_names_list_the_valid_ones():
    with pytest.raises(SegRosError, match="Valid choices: dscm"):
        build_network(NetworkSpec("unet"), 2)
    with pytest.raises(SegRosError, match="Did you mean 'global_pool'"):
        size_of(global_pol=False)
