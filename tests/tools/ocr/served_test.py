"""POST /hub/ocr, the memory policy, and the page."""

import base64
import io
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pictures
from browser import Browser
from harness import MIB, main, user, wait_for
from made_networks import ink_detector, reciting_recognizer, square_detector
from PIL import Image
from reference import DETECTOR, RECOGNIZER, OcrTest


def form(picture, **fields):
    parts = [(f'name="{name}"', value.encode()) for name, value in fields.items()]
    parts += [('name="file"; filename="a.png"', picture)] if picture else []
    body = b"".join(
        f"--cut\r\nContent-Disposition: form-data; {head}\r\n\r\n".encode() + data + b"\r\n" for head, data in parts
    )
    return "/hub/ocr", body + b"--cut--\r\n", {"Content-Type": "multipart/form-data; boundary=cut"}


def post(hub, picture, **fields):
    return hub.call(*form(picture, **fields))


def png_of(picture):
    file = io.BytesIO()
    picture.save(file, "png")
    return file.getvalue()


def dashes(rows):
    """Each row has 40."""
    picture = Image.new("L", (1600, 1600), "white")
    for i in range(40 * rows):
        picture.paste(0, (i % 40 * 40 + 10, i // 40 * 20 + 8, i % 40 * 40 + 30, i // 40 * 20 + 13))
    return png_of(picture)


def peak_memory(hub):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{hub.process.pid}/status").read_text())[1])


def states(hub):
    return {model["id"]: model for model in hub.ok("/hub/models")["models"]["vision"]}


class Served(OcrTest):
    def made_models(self):
        recognizer = reciting_recognizer(self.folder / "rec.onnx", 4, [1, 2], character="<b>\n&amp;")
        return f"det={ink_detector(self.folder / 'det.onnx')}", f"rec={recognizer}"

    def test_the_real_models_read_rotated_lines_and_find_none_where_there_are_none(self):
        hub = self.start(f"det={DETECTOR}", f"rec={RECOGNIZER}")
        file = self.saved(pictures.rotated)
        answer = post(hub, file.read_bytes(), model="det", recognizer="rec").json
        self.assertEqual((answer["width"], answer["height"]), Image.open(file).size)
        self.assert_as_rapidocr(answer["lines"], file, 5)
        self.assertEqual(post(hub, self.saved(pictures.blank).read_bytes(), recognizer="rec").json["lines"], [])
        for name, network in [("det", DETECTOR), ("rec", RECOGNIZER)]:
            share = states(hub)[name]["memory"]["weights"] / network.stat().st_size
            self.assertTrue(0.45 < share < 1.05, share)

    def test_bad_requests_are_refused(self):
        hub = self.start(*self.made_models())
        picture = self.saved(pictures.bar).read_bytes()
        self.assertEqual(hub.ok("/hub/ocr/models"), {"detectors": ["det"], "recognizers": ["rec"]})
        self.assert_refused(post(hub, None, model="det"), 400, "missing_required_parameter", param="file")
        self.assert_refused(post(hub, picture[:60]), 400, "invalid_value", "a.png", param="file")
        self.assert_refused(post(hub, picture, model="rec"), 400, "wrong_model_type", "no text detector", param="model")
        self.assert_refused(post(hub, picture, recognizer="det"), 400, "wrong_model_type", param="recognizer")
        self.assert_refused(post(hub, picture, recognizer=str(RECOGNIZER)), 404, "model_not_found", param="recognizer")
        self.assertEqual(post(hub, picture, recogniser="rec").status, 400)
        chat = hub.call("/v1/chat/completions", {"model": "det", "messages": user("Hi")})
        self.assert_refused(chat, 400, "wrong_model_type", "PP-OCR")
        self.assertEqual({model["state"] for model in states(hub).values()}, {"unloaded"})

    def test_a_size_that_cannot_be_run_fails_alone(self):
        hub = self.start(f"det={square_detector(self.folder / 'square.onnx')}")
        self.assertEqual(post(hub, png_of(pictures.bar()), model="", recognizer="").status, 200)
        self.assert_refused(post(hub, png_of(Image.new("L", (300, 200)))), 400, "invalid_value", "don't broadcast")
        self.assertEqual(states(hub)["det"]["state"], "loaded")

    def test_large_pictures_wait_for_the_hosts_memory(self):
        hub = self.start(*self.made_models(), "--picture-memory=128MiB")
        large = png_of(Image.new("L", (6000, 6000), "white"))
        self.assertEqual(post(hub, large).json["lines"], [])
        before = peak_memory(hub)
        with ThreadPoolExecutor(8) as pool:
            self.assertEqual(list(pool.map(lambda _: post(hub, large).json["lines"], range(8))), [[]] * 8)
        if "asan" not in Path(f"/proc/{hub.process.pid}/maps").read_text():  # It keeps what is freed.
            self.assertLess(peak_memory(hub) - before, 256 * MIB)  # Together they would take 824.
        too_large = png_of(Image.new("1", (7000, 7000)))
        self.assert_refused(post(hub, too_large), 400, "invalid_value", "--picture-memory is 128", param="file")

    def test_reading_outlasts_a_yield_and_ends_when_the_client_leaves(self):
        hub = self.start(*self.made_models())
        picture = dashes(80)

        def start_reading():
            connection = hub.send(*form(picture, recognizer="rec"))
            wait_for(lambda: states(hub)["rec"]["memory"]["activations"], "lines are being read")
            return connection

        connection = start_reading()
        hub.ok("/hub/yield", {"bytes": 1 << 30})
        lines = json.load(connection.getresponse())["lines"]
        self.assertEqual([line["text"] for line in lines], ["<b>&amp;"] * 3200)

        hub.ok("/hub/models/unload", {"model": "rec", "force": True})
        start_reading().close()
        wait_for(lambda: states(hub)["rec"]["requests"] == 0, "the request has ended")
        wait_for(lambda: '{route="/hub/ocr",status="499"} 1' in hub.call("/metrics").text, "it counts as left", 5)

    def test_of_the_store_it_serves_only_what_it_can_run(self):
        store, commit = self.folder / "other-store", "a" * 40
        for name, last in [("det", "Sigmoid"), ("other", "Cos")]:
            for folder in ("refs", "snapshots"):
                (store / f"models--owner--{name}" / folder).mkdir(parents=True)
            (store / f"models--owner--{name}/refs/main").write_text(commit)
            ink_detector(store / f"models--owner--{name}/snapshots/{commit}/inference.onnx", last)
        hub = self.start(env={"HF_HUB_CACHE": str(store)})
        self.assertEqual(list(states(hub)), ["owner/det"])
        self.assertEqual(len(post(hub, self.saved(pictures.bar).read_bytes()).json["lines"]), 1)

    def test_it_gives_memory_back_and_takes_it_again(self):
        hub, driver = self.start_on_mock(*self.made_models())
        # Large enough for buffers that go back to the driver on their own.
        pictures.bar().resize((1280, 1280)).save(self.folder / "large.png")
        picture = (self.folder / "large.png").read_bytes()

        def read(_=None):
            return post(hub, picture, recognizer="rec").json

        first = read()
        self.assertEqual([line["text"] for line in first["lines"]], ["<b>&amp;"])
        wait_for(lambda: states(hub)["det"]["requests"] == 0, "the request has ended")
        held = states(hub)["det"]["memory"]["activations"]
        self.assertGreaterEqual(held, 4 * 3 * 1280 * 1280)
        self.assertTrue(hub.ok("/hub/yield", {"bytes": held // 2})["met"])
        self.assertEqual((states(hub)["det"]["state"], states(hub)["det"]["memory"]["activations"]), ("loaded", 0))
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(read, range(4))), [first] * 4)

        hub.ok("/hub/models/unload", {"model": "det", "force": True})
        driver.others = driver.total - driver.held
        self.assert_refused(post(hub, picture), 503, "out_of_memory")
        driver.others = 0
        self.assertEqual(read(), first)

    def test_the_page_draws_boxes_over_the_picture(self):
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        if not program:
            self.skipTest("there is no Chromium")
        hub = self.start(*self.made_models())
        page = Browser(program, self.folder / "profile")
        self.addCleanup(page.close)
        page.send("Emulation.setDeviceMetricsOverride", width=1200, height=1400, deviceScaleFactor=1, mobile=False)
        page.send("Page.navigate", url=hub.url)
        wait_for(
            lambda: page.texts("#ocr:not([hidden]) option") == ["det", "rec", "Boxes only"], "it offers the models"
        )
        wait_for(lambda: page.texts("#kernels li"), "it shows the hub's state")
        self.assertEqual(page.texts("#chat-model option"), [])

        def choose(file, shown):
            field = page.send("Runtime.evaluate", expression="document.getElementById('ocr-file')")["result"]
            page.send("DOM.setFileInputFiles", files=[str(file)], objectId=field["objectId"])
            wait_for(lambda: shown in page.texts("#ocr-result")[0], f"it shows {shown}")

        # As a camera saves it: on its side, with a note of that.
        picture, exif = Image.new("RGB", (300, 400), "white"), Image.Exif()
        picture.paste("black", (60, 200, 80, 360))
        exif[0x0112] = 6
        picture.save(self.folder / "photo.jpg", exif=exif)
        choose(self.folder / "photo.jpg", "1 line")
        self.assertEqual(page.texts("#ocr-lines li"), ["<b>&amp;"])

        def place_of(selector):
            place = page.evaluate(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")
            return [round(place[side]) for side in ("left", "top", "right", "bottom")]

        screen = Image.open(io.BytesIO(base64.b64decode(page.send("Page.captureScreenshot")["data"]))).convert("L")
        view, box = place_of("#ocr-picture"), place_of("#ocr-boxes polygon")
        ink = screen.crop(view).point(lambda level: 255 * (level < 60)).getbbox()
        margins = [(view[i % 2] + ink[i] - box[i]) * (1 if i < 2 else -1) for i in range(4)]
        self.assertTrue(min(margins) > 5 and max(margins) - min(margins) < 5, margins)

        choose(Path(__file__).resolve(), "served_test.py")
        self.assertEqual((page.texts("#ocr-boxes *, #ocr b"), page.exceptions), ([], []))


main()
