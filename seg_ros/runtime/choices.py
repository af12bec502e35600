"""The names that users choose a backend and a precision by. Cheap to import."""

from typing import Literal, get_args

BackendChoice = Literal["auto", "tensorrt", "torch", "cpu"]
PrecisionChoice = Literal["auto", "fp32", "fp16", "bf16", "int8"]

BACKEND_CHOICES: tuple[str, ...] = get_args(BackendChoice)
PRECISION_CHOICES: tuple[str, ...] = get_args(PrecisionChoice)
