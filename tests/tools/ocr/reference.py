"""rapidocr, on the models that its wheel holds."""

import functools
import json
import socket
import sys
from pathlib import Path
from unittest import mock

import numpy as np
from harness import HubTest

try:
    import rapidocr
    from shapely import Polygon
except ImportError:
    print("the tests' Python has no rapidocr", end="")
    sys.exit(77)

MODELS = Path(rapidocr.__file__).parent / "models"
DETECTOR = MODELS / "PP-OCRv6_det_small.onnx"
RECOGNIZER = MODELS / "PP-OCRv6_rec_small.onnx"
CLASSIFIER = MODELS / "ch_ppocr_mobile_v2.0_cls_mobile.onnx"


@functools.cache
def engine():
    paths = {"Det.model_path": DETECTOR, "Rec.model_path": RECOGNIZER, "Cls.model_path": CLASSIFIER}
    return rapidocr.RapidOCR(params={**{name: str(path) for name, path in paths.items()}, "Global.log_level": "error"})


def expected_lines(file, read, turn=True):
    """Each is (box, text). With `turn`, its classifier turns the lines that it takes for upside down."""
    with mock.patch.object(socket.socket, "connect", side_effect=AssertionError("rapidocr must download nothing")):
        result = engine()(str(file), use_cls=read and turn, use_rec=read)
    boxes = [] if result.boxes is None else result.boxes
    return [(box, result.txts[i] if read else "") for i, box in enumerate(boxes)]


def overlap(a, b):
    return Polygon(a).intersection(Polygon(b)).area / Polygon(a).union(Polygon(b)).area


class OcrTest(HubTest):
    def saved(self, draw):
        file = self.folder / f"{draw.__name__}.png"
        draw().save(file)
        return file

    def ocr(self, *arguments):
        done = self.run_program("ocr", *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def assert_as_rapidocr(self, lines, file, count, read=True, turn=True):
        """The same lines in the same order, each from the same corner."""
        expected = expected_lines(file, read, turn)
        self.assertEqual([line["text"] for line in lines], [text for _, text in expected])
        self.assertEqual(len(lines), count)
        for line, (box, _) in zip(lines, expected, strict=True):
            self.assertEqual(set(line), {"box", "score", "text"})
            self.assertGreaterEqual(overlap(line["box"], box), 0.9, (line, box))
            self.assertEqual(np.linalg.norm(box - line["box"][0], axis=1).argmin(), 0)
            self.assertTrue(0.5 <= line["score"] <= 1, line)
