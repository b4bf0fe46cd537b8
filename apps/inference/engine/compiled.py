"""DenseNet-121 as an OpenVINO graph.

The graph is built straight from the weights, so that a worker starts in about a second and never
imports torch. `reference.py` is the same network, and tests hold the two together.
"""

import sys
import threading
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from .preprocessing import Preprocessing
from .processor import instructions_capped

# Importing OpenVINO imports its model converter, which sends telemetry. It does without.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]

import openvino as ov  # noqa: E402
import openvino.opset13 as ops  # noqa: E402

LAYERS_IN_BLOCK = (6, 12, 24, 16)
BATCH_NORM_EPSILON = 1e-5


class CompiledBackbone:
    """Runs `streams` films at once, each on one core, for callers on any thread."""

    def __init__(
        self,
        weights: Mapping[str, NDArray],
        preprocessing: Preprocessing,
        *,
        streams: int = 1,
        float32: bool = False,
    ) -> None:
        core = ov.Core()
        # OpenVINO's own choice is bfloat16 just where the processor has instructions for it.
        native = core.get_property("CPU", "INFERENCE_PRECISION_HINT") == ov.Type.bf16
        bfloat16 = native and not float32 and not instructions_capped()
        self.runtime = "openvino-bfloat16" if bfloat16 else "openvino-float32"
        self._model = core.compile_model(
            _Graph(weights).densenet(preprocessing),
            "CPU",
            {
                "INFERENCE_PRECISION_HINT": "bf16" if bfloat16 else "f32",
                "NUM_STREAMS": streams,
                "INFERENCE_NUM_THREADS": streams,
                "ENABLE_CPU_PINNING": False,  # Or every worker would pin itself to the first core.
            },
        )
        self._thread = threading.local()

    def feature_maps(self, pixels: NDArray[np.float32]) -> NDArray[np.float32]:
        if not hasattr(self._thread, "request"):
            self._thread.request = self._model.create_infer_request()
        request = self._thread.request
        request.start_async([pixels[None, None]])
        request.wait()
        return request.get_output_tensor().data[0].copy()


class _Graph:
    def __init__(self, weights: Mapping[str, NDArray]) -> None:
        self.weights = {name: tensor.astype(np.float32) for name, tensor in weights.items()}

    def densenet(self, preprocessing: Preprocessing) -> ov.Model:
        square = ops.parameter([1, 1, preprocessing.size, preprocessing.size], np.float32)
        x = ops.subtract(square, _per_channel(preprocessing.mean))
        x = ops.divide(x, _per_channel(preprocessing.std))
        x = self.activate(self.convolve(x, "conv0", stride=2), "norm0")
        x = ops.max_pool(x, [2, 2], [1, 1], [1, 1], [1, 1], [3, 3]).output(0)
        for block, layers in enumerate(LAYERS_IN_BLOCK, 1):
            parts = [x]
            for layer in range(1, layers + 1):
                parts.append(self.dense_layer(x, f"denseblock{block}.denselayer{layer}"))
                x = ops.concat(parts, axis=1)
            if block < len(LAYERS_IN_BLOCK):
                x = self.transition(x, f"transition{block}")
        return ov.Model([self.activate(x, "norm5")], [square])

    def dense_layer(self, x: ov.Node, name: str) -> ov.Node:
        x = self.convolve(self.activate(x, f"{name}.norm1"), f"{name}.conv1")
        return self.convolve(self.activate(x, f"{name}.norm2"), f"{name}.conv2")

    def transition(self, x: ov.Node, name: str) -> ov.Node:
        """Both steps are linear, so pooling first gives the same for a quarter of the work."""
        x = ops.avg_pool(self.activate(x, f"{name}.norm"), [2, 2], [0, 0], [0, 0], [2, 2], True)
        return self.convolve(x, f"{name}.conv")

    def convolve(self, x: ov.Node, name: str, stride: int = 1) -> ov.Node:
        kernel = self.weights[f"{name}.weight"]
        padding = [kernel.shape[-1] // 2] * 2
        return ops.convolution(x, ops.constant(kernel), [stride] * 2, padding, padding, [1, 1])

    def activate(self, x: ov.Node, name: str) -> ov.Node:
        """Batch normalisation and ReLU."""
        variance = self.weights[f"{name}.running_var"]
        scale = self.weights[f"{name}.weight"] / np.sqrt(variance + BATCH_NORM_EPSILON)
        shift = self.weights[f"{name}.bias"] - self.weights[f"{name}.running_mean"] * scale
        return ops.relu(ops.add(ops.multiply(x, _per_channel(scale)), _per_channel(shift)))


def _per_channel(values: NDArray | tuple[float, ...]) -> ov.Node:
    return ops.constant(np.asarray(values, np.float32).reshape(1, -1, 1, 1))
