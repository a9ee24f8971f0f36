"""More and larger pictures, also in f16 and on WebGPU."""

import pictures
from harness import main
from reference import DETECTOR, RECOGNIZER, OcrTest

COUNTS = {"full_page": 30, "small_print": 40, "dark_screen": 6, "photo": 6, "fan": 12, "banner": 1, "tall": 6, "dot": 0}


class Long(OcrTest):
    def check(self, counts, *options):
        for name, count in counts.items():
            with self.subTest(name):
                file = self.saved(getattr(pictures, name))
                lines = self.ocr(DETECTOR, file, "--recognizer", RECOGNIZER, *options)
                # rapidocr's classifier turns an upright line of the full page over, and so garbles it.
                self.assert_as_rapidocr(lines, file, count, turn=name != "full_page")

    def test_in_f32(self):
        self.check(COUNTS, "--precision=f32")

    def test_in_f16(self):
        self.check({"page": 6, "rotated": 5, "wide": 2, "tiny": 1, "fan": 12}, "--precision=f16")

    def test_on_webgpu(self):
        self.check({"page": 6}, "--backend=webgpu")

    def test_boxes_alone(self):
        file = self.saved(pictures.fan)
        self.assert_as_rapidocr(self.ocr(DETECTOR, file), file, 12, read=False)


main()
