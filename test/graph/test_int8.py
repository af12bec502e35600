from seg_ros.graph.editing import constants
from seg_ros.graph.int8 import calibrate, with_int8
from seg_ros.graph.storage import load_graph
from seg_ros.imaging.frame import Size
from seg_ros.models.folder import open_model
from seg_ros.runtime.backends.check import trial_inputs


def test_of_the_thin_convolutions_only_the_image_s_first_is_quantised():
    graph = load_graph(open_model("dfe_nyuv2"))
    quantised = with_int8(graph, calibrate(graph, [trial_inputs(Size(64, 64), True)]))

    def thin_kernels(model, kind):
        kernels = [each for each in constants(model).values() if each.ndim == 4]
        return [k.shape for k in kernels if k.shape[1:] == (3, 3, 3) and k.dtype == kind]

    assert len(thin_kernels(graph, "float32")) == 2  # the depth's encoding has three channels too
    assert thin_kernels(quantised, "int8") == [(32, 3, 3, 3)]
