"""The text in pictures, by RapidOCR and the PP-OCR models that come with it."""

import threading
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from svmem.models.matching.parts import loaded_once

Corners = NDArray[np.float32]
"""(4, 2), clockwise from the top left."""

_SEARCH_SIDE, _LINE_HEIGHT = 960, 48
_LEAST_CONFIDENCE, _MOST_LINES, _MOST_SLENDER = 0.6, 200, 60
_SAME_PLACE_PIXELS, _SAME_INK_LEVELS = 6, 48

_running = threading.Lock()


class TextReader:
    """For the frames of one video in turn. Nearly all the cost is in the lines, so one that stands is read once."""

    def __init__(self) -> None:
        self._grey = np.zeros((0, 0), np.int16)
        self._lines: list[tuple[Corners, str]] = []

    def read(self, image: Image.Image) -> list[str]:
        """Its lines, in reading order."""
        grey = np.asarray(image.convert("L"), np.int16)
        is_changed = np.abs(grey - self._grey) > _SAME_INK_LEVELS if grey.shape == self._grey.shape else None
        lines = []
        for corners in _find_lines(image):
            known = None if is_changed is None else self._standing(corners, is_changed)
            lines.append((corners, _read_line(image, corners) if known is None else known))
        self._grey, self._lines = grey, lines
        return _column_by_column([line for line in lines if line[1]])

    def _standing(self, corners: Corners, is_changed: NDArray[np.bool_]) -> str | None:
        (left, top), (right, bottom) = corners.min(axis=0).clip(0).astype(int), corners.max(axis=0).astype(int)
        if is_changed[top:bottom, left:right].any():
            return None
        return next((text for was, text in self._lines if np.abs(was - corners).max() <= _SAME_PLACE_PIXELS), None)


def _column_by_column(lines: list[tuple[Corners, str]]) -> list[str]:
    """They are found row by row, which would shuffle two columns or windows together."""
    blocks: list[list[tuple[Corners, str]]] = []
    for line in lines:
        if block := next((block for block in reversed(blocks) if _follows(line[0], block[-1][0])), None):
            block.append(line)
        else:
            blocks.append([line])
    return [text for block in blocks for _, text in block]


def _follows(line: Corners, last: Corners) -> bool:
    """Under it, or next to it in its row."""
    across, down = np.maximum(line.min(axis=0), last.min(axis=0)) - np.minimum(line.max(axis=0), last.max(axis=0))
    height = min(np.ptp(line[:, 1]), np.ptp(last[:, 1]))
    return bool((across < 0 and down < height) or (down < -height / 2 and across < height))


def _find_lines(image: Image.Image) -> list[Corners]:
    scale = _SEARCH_SIDE / max(image.size)
    size = [max(32, round(side * scale / 32) * 32) for side in image.size]
    with _running:
        boxes = _engine()(
            image.resize((size[0], size[1]), Image.Resampling.BILINEAR), use_det=True, use_rec=False
        ).boxes
    return [] if boxes is None else list(boxes[:_MOST_LINES] * np.divide(image.size, size, dtype=np.float32))


def _read_line(image: Image.Image, corners: Corners) -> str:
    width, height = (max(1, round(float(np.linalg.norm(corners[end] - corners[0])))) for end in (1, 3))
    if height > 1.5 * width and height > _LINE_HEIGHT:  # a column, or an axis's label
        corners, width, height = np.roll(corners, -1, axis=0), height, width
    quad = corners[[0, 3, 2, 1]].ravel().tolist()
    line = image.transform((width, height), Image.Transform.QUAD, quad, Image.Resampling.BICUBIC)
    line = line.resize((min(max(8, width * _LINE_HEIGHT // height), _MOST_SLENDER * _LINE_HEIGHT), _LINE_HEIGHT))
    with _running:
        found = _engine()(line, use_det=False, use_rec=True)
    return found.txts[0].strip() if found.txts and found.scores[0] >= _LEAST_CONFIDENCE else ""


@loaded_once("text reader", "RapidOCR")
def _engine() -> Any:
    from svmem.models.graphs.runtime import allowed_cores  # first, so that OpenVINO loads without its telemetry

    # isort: split
    import rapidocr

    options = {
        "Global.log_level": "error",
        "Global.use_cls": False,
        "Global.use_preprocess_img": False,
        "Global.use_vertical_padding": False,
        "Det.limit_type": "max",
        "Det.limit_side_len": _SEARCH_SIDE,
        "Rec.rec_img_shape": [3, _LINE_HEIGHT, _LINE_HEIGHT],  # or every short line is padded to 320
        "EngineConfig.openvino.inference_num_threads": allowed_cores(),
        "EngineConfig.openvino.enable_cpu_pinning": False,
    }
    for stage in ("Det", "Rec"):  # named, as it would otherwise download a copy
        model = Path(rapidocr.__file__).with_name("models") / f"PP-OCRv6_{stage.lower()}_small.onnx"
        options |= {f"{stage}.engine_type": rapidocr.EngineType.OPENVINO, f"{stage}.model_path": str(model)}
    return rapidocr.RapidOCR(params=options)
