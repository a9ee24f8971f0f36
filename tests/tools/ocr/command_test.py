"""spate-hub ocr."""

import re

import pictures
import yaml
from harness import main
from made_networks import ink_detector, reciting_recognizer
from PIL import Image, ImageOps
from reference import CLASSIFIER, DETECTOR, RECOGNIZER, OcrTest


class AsRapidocr(OcrTest):
    def check(self, draw, count):
        file = self.saved(draw)
        self.assert_as_rapidocr(self.ocr(DETECTOR, file, "--recognizer", RECOGNIZER), file, count)

    def test_a_page(self):
        self.check(pictures.page, 6)

    def test_a_very_wide_picture(self):
        self.check(pictures.wide, 2)

    def test_a_tiny_picture(self):
        self.check(pictures.tiny, 1)

    def test_text_on_a_transparent_ground(self):
        for colour in ("white", "black"):
            picture = Image.new("RGBA", pictures.wide().size, colour)
            picture.putalpha(ImageOps.invert(pictures.wide().convert("L")))
            picture.save(file := self.folder / "clear.png")
            self.assert_as_rapidocr(self.ocr(DETECTOR, file, "--recognizer", RECOGNIZER), file, 2)


class OnMadeNetworks(OcrTest):
    def setUp(self):
        self.detector = ink_detector(self.folder / "det/inference.onnx")
        self.picture = self.saved(pictures.bar)

    def assert_fails(self, words, *arguments, status=1):
        done = self.run_program("ocr", *arguments)
        self.assertEqual((done.returncode, done.stdout), (status, ""), done.stderr)
        self.assertIn(words, done.stderr)

    def test_the_characters_come_from_the_settings_beside_a_recogniser(self):
        characters = ["a", "'", '"', "\\", "-", "1", "#", "~", "\u3000", "\xa0", "é", "字", "\U0001f600"]
        picks = [1, 1, 0, *range(1, len(characters) + 2), 1]
        file = reciting_recognizer(self.folder / "rec/inference.onnx", len(characters) + 2, picks)
        arguments = [self.detector.parent, self.picture, "--recognizer", file.parent]
        self.assert_fails("there is no inference.yml beside it", *arguments)
        for unicode in (True, False):
            settings = {"PostProcess": {"character_dict": characters, "name": "CTCLabelDecode"}}
            text = yaml.safe_dump(settings, allow_unicode=unicode)
            (file.parent / "inference.yml").write_text(text)
            self.assertEqual([line["text"] for line in self.ocr(*arguments)], ["a" + "".join(characters) + " a"])
        edited = re.sub(r"- (.*)\n", r"-  \1 # it's \\ 'one'\r\n \n#\n", text.replace("dict:", "dict: # all"))
        for text in (edited, yaml.safe_dump(settings, allow_unicode=True).replace("\n", "  \n")):
            (file.parent / "inference.yml").write_text(text)
            self.assertEqual(yaml.safe_load(text), settings)
            self.assertEqual([line["text"] for line in self.ocr(*arguments)], ["a" + "".join(characters) + " a"])
        (file.parent / "inference.yml").write_text("character_dict:\n- 'a\n")
        self.assert_fails("which can't be read", *arguments)
        (file.parent / "inference.yml").write_text("character_dict:\n- a\n")
        self.assert_fails("has 15 classes, but its list has 1 characters", *arguments)

    def test_pictures_of_extreme_shapes_stay_in_bounds(self):
        for width, height in [(1, 1), (1, 9000), (9000, 1)]:
            Image.new("RGB", (width, height)).save(self.picture)
            (line,) = self.ocr(self.detector, self.picture)
            self.assertTrue(all(0 <= x <= width and 0 <= y <= height for x, y in line["box"]), line)
            self.assertEqual(line["text"], "")

    def test_faults_are_named(self):
        recognizer = reciting_recognizer(self.folder / "rec.onnx", 3, [1], character="a")
        cut = self.folder / "cut.onnx"
        cut.write_bytes(DETECTOR.read_bytes()[:100_000])
        self.assert_fails("cut.onnx is cut short, damaged, or no ONNX file", cut, self.picture)
        self.assert_fails("lacks: Cos", ink_detector(self.folder / "cos.onnx", last="Cos"), self.picture)
        self.assert_fails(
            "gives the shape [1, 1, 368, 368]", ink_detector(self.folder / "half.onnx", stride=2), self.picture
        )
        self.assert_fails("the detector gives NaN", ink_detector(self.folder / "nan.onnx", last="Sqrt"), self.picture)
        self.assert_fails("is a text recogniser, not a text detector", recognizer, self.picture)
        self.assert_fails(
            "is a text detector, not a text recogniser", self.detector, self.picture, "--recognizer", self.detector
        )
        self.assert_fails("is neither a text detector nor a recogniser", CLASSIFIER, self.picture)
        self.assert_fails("cut.onnx", self.detector, cut)
        self.assert_fails("IMAGE is required", self.detector, status=2)


main()
