"""What NVIDIA's own libraries can confirm with no GPU."""

import os
import shutil
import sys

import onnx
import pytest
from support import ROOT, run

from seg_ros.graph.storage import load_graph
from seg_ros.graph.variants import at_size
from seg_ros.imaging.frame import Size
from seg_ros.models.folder import open_model, shipped_models
from seg_ros.runtime.tensorrt.api import TensorRt, TensorRtError

BINDINGS = sorted((ROOT / ".run" / "tensorrt").glob("*"))
NULL_FUNCTIONS = """
    createInferBuilder_INTERNAL createInferRefitter_INTERNAL createInferRuntime_INTERNAL
    createNvOnnxParserRefitter_INTERNAL createNvOnnxParser_INTERNAL getBuilderPluginRegistry
    getNvOnnxParserVersion getPluginRegistry initLibNvInferPlugins
"""
# Finds each attribute that the backend reads on a TensorRT object, and looks it up for real.
NAME_CHECK = r"""
import functools, pathlib, re, tensorrt_bindings as trt
from seg_ros.runtime.tensorrt import api
owners = {
    "trt": trt, "builder": trt.Builder, "parser": trt.OnnxParser, "config": trt.IBuilderConfig,
    "runtime": trt.Runtime, "engine": trt.ICudaEngine, "context": trt.IExecutionContext,
}
folder, wrapper, count = pathlib.Path(api.__file__).parent, api.TensorRt(trt), 0
source = (folder / "api.py").read_text() + (folder / "engine.py").read_text()
for line in source.splitlines():
    for owner, names in re.findall(rf"\b({'|'.join(owners)})((?:\.[A-Za-z]\w*)+)", line):
        if not line.startswith("from") and not (wrapper.strongly_typed and names.endswith("FP16")):
            functools.reduce(getattr, names.split(".")[1:], owners[owner])
            count += 1
wrapper.logger.log(trt.ILogger.Severity.ERROR, "noted")
types = trt.uint8.name, trt.float32.name
print(count > 25, list(wrapper.logger.errors), *types, wrapper.strongly_typed)
"""


@pytest.fixture(scope="module")
def builder():
    return TensorRt(pytest.importorskip("tensorrt_rtx"))


@pytest.mark.parametrize("fp16", [True, False])
@pytest.mark.parametrize("name", shipped_models())
def test_shipped_graphs_build_real_engines(builder, name, fp16):
    folder = open_model(name)
    graph = load_graph(folder)
    assert graph.opset_import[0].version == 18
    plan = builder.build(at_size(graph, Size(*folder.card.input_size)), fp16)
    assert len(plan) > len(folder.read("model.onnx")) / 2


def test_every_network_builds_a_real_engine(builder, trained):
    size = Size(*(4 * trained.card.size_multiple,) * 2)
    assert len(builder.build(at_size(load_graph(trained), size), fp16=True)) > 100_000


def test_a_graph_that_does_not_parse_says_why(builder):
    graph = at_size(load_graph(open_model("dscm_camvid")), Size(64, 64))
    graph.graph.node.append(onnx.helper.make_node("NoSuchOperator", ["logits"], ["more"]))
    with pytest.raises(TensorRtError, match=r"(?s)parse the graph.*NoSuchOperator"):
        builder.build(graph, fp16=False)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("bindings", BINDINGS, ids=lambda path: path.name)
def test_every_name_exists_in_each_version(bindings, tmp_path):
    major, minor = map(int, bindings.name.split(".")[:2])
    source = tmp_path / "empty.c"
    source.write_text("".join(f"void *{name}() {{ return 0; }}" for name in NULL_FUNCTIONS.split()))
    for name in ("nvinfer", "nvonnxparser", "nvinfer_plugin"):
        run(["cc", "-shared", "-fPIC", source, "-o", tmp_path / f"lib{name}.so.{major}"])
    variables = os.environ | {"LD_LIBRARY_PATH": str(tmp_path), "PYTHONPATH": str(bindings)}
    printed = run([sys.executable, "-c", NAME_CHECK], env=variables)
    assert printed.strip() == f"True ['noted'] UINT8 FLOAT {(major, minor) >= (10, 12)}"
