"""Small layers that several networks share."""

from torch import Tensor, nn


def conv_bn_relu(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def global_average(features: Tensor) -> Tensor:
    return features.mean((2, 3), keepdim=True)
