"""Finding and reading model folders."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from seg_ros.errors import SegRosError, unknown_choice
from seg_ros.models.card import FORMAT_VERSION, ModelCard
from seg_ros.settings import convert, read_mapping

DEFAULT_MODEL = "dscm_camvid"
CARD_FILE = "model.yaml"
GRAPH_FILE = "model.onnx"
INT8_FILE = "int8.json"
WEIGHTS_FILE = "weights.safetensors"


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    card: ModelCard

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def has_int8(self) -> bool:
        return (self.path / INT8_FILE).is_file()

    def read(self, file_name: str) -> bytes:
        try:
            return (self.path / file_name).read_bytes()
        except OSError as error:
            raise SegRosError(f"Cannot read {self.path / file_name}: {error.strerror}.") from None

    def int8_ranges(self) -> dict[str, tuple[float, float]]:
        try:
            return msgspec.json.decode(self.read(INT8_FILE), type=dict[str, tuple[float, float]])
        except msgspec.DecodeError as error:
            raise SegRosError(f"{self.path / INT8_FILE} is damaged: {error}.") from None


def shipped_models() -> dict[str, Path]:
    cards = sorted(Path(__file__).parent.glob(f"*/{CARD_FILE}"))
    return {card.parent.name: card.parent for card in cards}


def open_model(name_or_path: str | Path) -> ModelFolder:
    """A shipped model by name, or any model folder by path."""
    shipped = shipped_models()
    path = Path(name_or_path).expanduser().absolute()
    if name_or_path in shipped:
        if (path / CARD_FILE).is_file() and not path.samefile(shipped[str(name_or_path)]):
            raise SegRosError(
                f"'{name_or_path}' is both a shipped model and a folder here. Write "
                f"./{name_or_path} for the folder, or {shipped[str(name_or_path)]} for the other."
            )
        path = shipped[str(name_or_path)]
    if not (path / CARD_FILE).is_file():
        choices = unknown_choice("model", name_or_path, shipped)
        raise SegRosError(f"{choices} Or give a folder that holds a {CARD_FILE}.")
    values = read_mapping(path / CARD_FILE)
    if values.get("format") != FORMAT_VERSION:
        raise SegRosError(
            f"{path / CARD_FILE} has format {values.get('format')}, but this version of seg_ros "
            f"reads format {FORMAT_VERSION}."
        )
    return ModelFolder(path, convert(values, ModelCard, str(path / CARD_FILE)))
