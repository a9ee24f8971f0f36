"""Pictures in the API, on the command line and on the page, with small random models, against transformers."""

import base64
import dataclasses
import io
import json
import re
import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai
import torch
import transformers
from browser import Browser
from harness import EXAMPLES, MIB, HubTest, main, user, wait_for
from made_models import babbler
from PIL import Image

sys.path.insert(0, str(EXAMPLES.parents[1] / "tools/bench"))
from random_vision_model import TINY, Sizes, picture, save_idefics3, save_tiny_qwen3_5

TOKENS = 6
# As in Qwen3.5's, a placeholder goes through a macro, a filter and a sum.
TOOL_TEMPLATE = (
    "{% macro shown(content) %}{% if content is string %}{{ content }}{% elif content is iterable %}"
    "{% for part in content %}{{ '<|vision_start|><|image_pad|><|vision_end|>' if 'image' in part or "
    "part.type == 'image' else part.text }}{% endfor %}{% endif %}{% endmacro %}{{ tools | tojson }}"
    "{% for message in messages %}{{ '<|turn|>' + message.role + shown(message.content) | trim }}"
    "{% for call in message.tool_calls %}<tool_call>{{ call.function | tojson }}</tool_call>{% endfor %}"
    "{% endfor %}<|turn|>"
)


def file_of(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def part(file, **members):
    url = "data:image/png;base64," + base64.b64encode(file).decode()
    return {"type": "image_url", "image_url": {"url": url, **members}}


def text(words):
    return {"type": "text", "text": words}


WIDE, TWIN, TALL = (file_of(picture(*size, seed)) for seed, size in enumerate([(90, 40), (90, 40), (30, 70)]))


class Vision(HubTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        save_idefics3(TINY, cls.folder / "smol")
        save_tiny_qwen3_5(cls.folder / "qwen")
        babbler(cls.folder / "plain")
        cls.hub = cls.launch(cls.addClassCleanup, *cls.served("smol", "qwen", "plain"), "--precision=f32")

    @classmethod
    def served(cls, *names):
        return [f"{name}={cls.folder / name}" for name in names]

    def expected(self, name, messages, tokens=TOKENS, tools=None, **options):
        """The greedy reply of transformers, the log probabilities of its tokens, and the length of its prompt."""
        processor = transformers.AutoProcessor.from_pretrained(self.folder / name)
        model = transformers.AutoModelForImageTextToText.from_pretrained(self.folder / name, dtype=torch.float32)
        images, plain = [], []
        for message in messages:
            parts = [text(message["content"])] if isinstance(message["content"], str) else message["content"]
            urls = [one["image_url"]["url"] for one in parts if "image_url" in one]
            images += [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]
            plain.append({**message, "content": [{"type": "image"} if "image_url" in one else one for one in parts]})
        prompt = processor.apply_chat_template(plain, tools=tools, add_generation_prompt=True)
        inputs = processor(text=prompt, images=images or None, return_tensors="pt", **options)
        made = model.generate(**inputs, max_new_tokens=tokens, output_logits=True, return_dict_in_generate=True)
        odds = torch.cat(made.logits).log_softmax(1).max(1).values.tolist()
        return processor.decode(made.sequences[0, -tokens:]), odds, inputs.input_ids.shape[1]

    def assert_answers(self, hub, name, messages, **options):
        answer = hub.client().chat.completions.create(model=name, messages=messages, max_tokens=TOKENS, logprobs=True)
        reply, odds, length = self.expected(name, messages, **options)
        self.assertEqual((answer.choices[0].message.content, answer.usage.prompt_tokens), (reply, length))
        for token, expected in zip(answer.choices[0].logprobs.content, odds):
            self.assertAlmostEqual(token.logprob, expected, delta=1e-3)
        return answer

    @staticmethod
    def encoded(hub, name):
        return int(re.search(rf'spate_encoded_pictures_total{{model="{name}"}} (\d+)', hub.call("/metrics").text)[1])

    def test_a_conversation_has_the_replies_of_transformers_and_encodes_each_picture_once(self):
        jpeg, webp = file_of(picture(64, 48, 7), "JPEG"), file_of(picture(20, 33, 8), "WEBP")
        for name in ("smol", "qwen"):
            self.assert_answers(self.hub, name, user("No picture"))
            before = self.encoded(self.hub, name)
            messages = user([part(jpeg), text("What is this?")])
            first = self.assert_answers(self.hub, name, messages)
            messages.append({"role": "assistant", "content": first.choices[0].message.content})
            messages += user([text("And "), part(webp, detail="high"), text("beside"), part(jpeg, detail="auto")])
            second = self.assert_answers(self.hub, name, messages)
            self.assertGreaterEqual(second.usage.prompt_tokens_details.cached_tokens, first.usage.prompt_tokens - 8)
            self.assertEqual(self.encoded(self.hub, name), before + 2)

    def test_a_prefix_is_reused_only_for_the_same_picture_at_the_same_detail(self):
        for file in (WIDE, TWIN, WIDE):
            self.assert_answers(self.hub, "smol", user([part(file), text("Well?")]))
        self.assert_answers(self.hub, "smol", user([part(WIDE, detail="low"), text("Well?")]), do_image_splitting=False)

    def test_tools_and_their_calls_go_with_pictures(self):
        shutil.copytree(self.folder / "qwen", self.folder / "handy")
        (self.folder / "handy/chat_template.jinja").write_text(TOOL_TEMPLATE)
        create = self.start(*self.served("handy"), "--precision=f32").client().chat.completions.create
        tools = [{"type": "function", "function": {"name": "zoom", "parameters": {"type": "object"}}}]

        def conversation(arguments):
            call = {"id": "a", "type": "function", "function": {"name": "zoom", "arguments": arguments}}
            return [
                *user([text(" Look "), part(WIDE)]),
                {"role": "assistant", "content": "", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "a", "content": "Done"},
                *user([part(TALL), text("And now? ")]),
            ]

        answer = create(model="handy", messages=conversation('{"by": 2}'), tools=tools, max_tokens=TOKENS)
        reply, _, length = self.expected("handy", conversation({"by": 2}), tools=tools)
        self.assertEqual((answer.choices[0].message.content, answer.usage.prompt_tokens), (reply, length))

    def test_low_detail_keeps_qwen_within_the_area_of_one_tile(self):
        shutil.copytree(self.folder / "qwen", self.folder / "roomy")
        for name, change in [
            ("processor_config.json", lambda all: all["image_processor"]["size"].update(longest_edge=1 << 24)),
            ("config.json", lambda all: all["text_config"].update(max_position_embeddings=64)),
        ]:
            settings = json.loads((self.folder / "roomy" / name).read_text())
            change(settings)
            (self.folder / "roomy" / name).write_text(json.dumps(settings))
        images = transformers.AutoProcessor.from_pretrained(self.folder / "roomy").image_processor
        hub = self.start(*self.served("roomy"))
        # The refusals give the lengths, so a CPU is spared so many patches.
        for detail, area in [("low", 512 * 512), ("high", 1 << 24)]:
            patches = images.get_number_of_image_patches(700, 900, {"max_pixels": area})
            messages = user([part(file_of(Image.new("RGB", (900, 700))), detail=detail)])
            response = hub.call("/v1/chat/completions", {"model": "roomy", "messages": messages})
            self.assert_refused(response, 400, "context_length_exceeded", f"has {patches // 4 + 22} tokens")

    def test_what_is_no_picture_is_refused_by_name_and_nothing_is_fetched(self):
        listener = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(listener.close)
        listener.setblocking(False)
        path = self.folder / "real.png"
        path.write_bytes(WIDE)
        at = "messages[0].content[0]"
        urls = [f"http://127.0.0.1:{listener.getsockname()[1]}/a.png", path.as_uri(), str(path), "data:image/png,abc"]
        cases = [({"type": "image_url", "image_url": {"url": url}}, f"{at}.image_url.url", "data URL") for url in urls]
        cases += [
            ({"type": "image_url", "image_url": {"url": "data:;base64,a*b"}}, f"{at}.image_url.url", "base64"),
            (part(WIDE, detail="some"), f"{at}.image_url.detail", "low, high or auto"),
            (part(WIDE[:-200]), "messages", "picture 1"),
            (part(b"plain words"), "messages", "picture 1"),
            (part(file_of(Image.new("L", (402, 2)))), "messages", "over 200 times"),
        ]
        for content, param, cause in cases:
            response = self.hub.call("/v1/chat/completions", {"model": "qwen", "messages": user([content])})
            self.assert_refused(response, 400, "invalid_value", cause, param=param)
        self.assertRaises(BlockingIOError, listener.accept)

        create = self.hub.client().chat.completions.create
        huge = file_of(Image.new("1", (8000, 8000)))
        for model, messages, cause in [
            ("plain", user([part(WIDE)]), "plain takes no images"),
            ("smol", [{"role": "system", "content": [part(WIDE)]}], "only a user's message"),
            ("smol", user([part(WIDE)] * 257), "holds 256 pictures"),
            ("smol", user([part(huge + bytes(i)) for i in range(5)]), "915.5 MiB"),
        ]:
            with self.assertRaisesRegex(openai.BadRequestError, re.escape(cause)):
                create(model=model, messages=messages)

    def test_requests_wait_for_the_memory_of_their_pictures_and_known_ones_need_none(self):
        hub = self.start(*self.served("smol"), "--precision=f32", "--picture-memory=50MiB", "--max-body=50kB")

        def peak():
            return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{hub.process.pid}/status").read_text())[1])

        # Each is 48 MiB of pixels. What follows the end of a file makes it another, and its body a large one.
        file = file_of(picture(64, 64, 3).convert("1").resize((4096, 4096)))
        large = [user([part(file + bytes(50000 + i), detail="low")]) for i in range(21)]
        reply = self.expected("smol", large[0], do_image_splitting=False)[0]
        self.assertEqual(hub.say("smol", large[0][0]["content"], max_tokens=TOKENS), reply)
        before = peak()
        # Its reply goes on, without its pixels.
        body = {"model": "smol", "messages": large[1], "max_tokens": 8000, "stream": True}
        with hub.send("/v1/chat/completions", body, {"Connection": "close"}).getresponse() as running:
            with ThreadPoolExecutor(20) as pool:
                replies = list(pool.map(lambda one: hub.say("smol", one[0]["content"], max_tokens=TOKENS), large[2:]))
            self.assertEqual((running.status, hub.ok("/hub/models")["models"]["vision"][0]["requests"]), (200, 1))
        self.assertEqual(replies, [reply] * 19)
        self.assertLess(peak() - before, 150 * MIB)

        self.assertEqual(len(hub.say("smol", [one[0]["content"][0] for one in large])), 8)
        self.assertEqual(self.encoded(hub, "smol"), 21)
        hub.ok("/hub/models/unload", {"model": "smol", "force": True})
        response = hub.call("/v1/chat/completions", {"model": "smol", "messages": large[0] + large[1]})
        self.assert_refused(response, 400, "invalid_value", "96.0 MiB", "--picture-memory is 50.0 MiB")

    def test_a_photo_counts_as_an_upload_and_text_does_not(self):
        photo = part(WIDE + bytes(9 * MIB))
        self.assert_answers(self.hub, "smol", user([photo, text("Well?")]))
        for path, body in [
            ("/v1/chat/completions", {"messages": user([photo, text('"url": "data:' + "x" * 8 * MIB)])}),
            ("/v1/completions", {"url": "x" * 8 * MIB}),
        ]:
            self.assert_refused(self.hub.call(path, body), 413, "request_too_large", str(8 * MIB))
        response = self.hub.call("/v1/chat/completions", bytes(64 * MIB + 1))
        self.assert_refused(response, 413, "request_too_large", str(64 * MIB))

    def test_the_tower_loads_on_first_use_and_goes_before_the_context(self):
        # Too large to lie in the spare part of the allocator's blocks.
        sizes = {"tower": Sizes(24, 4, 2, 60000), "text": Sizes(256, 4, 1, 64), "longest": TINY.tile}
        save_idefics3(dataclasses.replace(TINY, **sizes), self.folder / "big")
        hub, driver = self.start_on_mock(*self.served("big"), "--precision=f32", "--measure-every=0.02")

        def model():
            return hub.ok("/hub/models")["models"]["vision"][0]

        hub.say("big", "Hello")
        wait_for(lambda: model()["context"] == 8192, "it has its context")
        self.assertEqual(model()["memory"]["vision_tower"], 0)
        self.assert_answers(hub, "big", user([part(WIDE)]))
        tower, device = model()["memory"]["vision_tower"], hub.ok("/hub/models")["device"]
        self.assertGreater(tower, 4 * 2 * 24 * 60000 * 4)
        self.assertEqual(sum(model()["memory"].values()), device["hub_parts"]["models"])
        self.assertAlmostEqual(device["hub"], driver.held, delta=driver.held / 100)

        steps = hub.ok("/hub/yield", {"bytes": 1000 * MIB})["steps"]
        self.assertEqual([one["step"] for one in steps if one["model"]], ["drop_tower", "shrink_context"])
        self.assertEqual(model()["memory"]["vision_tower"], 0)
        self.assertLess(driver.held, device["hub"] - 40 * MIB)
        self.assert_answers(hub, "big", user([text("Again"), part(WIDE)]))
        self.assertEqual((model()["memory"]["vision_tower"], self.encoded(hub, "big")), (0, 1))

        others, driver.others = driver.others, driver.total - driver.held - device["reserve"] - MIB
        response = hub.call("/v1/chat/completions", {"model": "big", "messages": user([part(TALL)])})
        self.assert_refused(response, 503, "out_of_memory", "the vision tower needs")
        driver.others = others
        self.assert_answers(hub, "big", user([part(TALL)]))
        self.assertEqual(model()["memory"]["vision_tower"], tower)

        need = float(re.search(r"needs (\S+) MiB", response.json["error"]["message"])[1])
        hub, driver = self.start_on_mock(*self.served("big"), "--precision=f32", "--measure-every=0.02")
        hub.say("big", "Hello")
        wait_for(lambda: model()["context"] == 8192, "it has its context")
        # Its context holds 64 MiB, of which a quarter is the floor.
        driver.others = driver.total - driver.held - device["reserve"] - int((need - 56) * MIB)
        response = hub.call("/v1/chat/completions", {"model": "big", "messages": user([part(TALL)])})
        self.assert_refused(response, 503, "out_of_memory", "the vision tower needs")
        self.assertEqual(model()["context"], 8192)
        driver.others -= 36 * MIB
        self.assert_answers(hub, "big", user([part(TALL)]))
        self.assertLess(model()["context"], 8192)
        self.assertIn("shrink_context", [event["step"] for event in hub.ok("/hub/models")["events"]])
        self.assertGreaterEqual(driver.total - driver.others - driver.peak, device["reserve"])

    def test_the_command_line(self):
        paths = [self.folder / name for name in ("wide.png", "tall.png", "cut.png")]
        for path, file in zip(paths, (WIDE, TALL, WIDE[:99])):
            path.write_bytes(file)
        options = ["Compare them", f"--max-tokens={TOKENS}", "--precision=f32", "--image", paths[0], "--image"]
        messages = user([part(WIDE), part(TALL), text("Compare them")])
        done = self.run_program("chat", self.folder / "smol", *options, paths[1], "--detail=low")
        self.assertEqual(done.stdout, self.expected("smol", messages, do_image_splitting=False)[0] + "\n", done.stderr)
        for model, last, cause in [
            ("smol", paths[2], "cut.png"),
            ("smol", self.folder / "absent.png", "absent.png"),
            ("plain", paths[1], "takes no images, so --image"),
        ]:
            done = self.run_program("chat", self.folder / model, *options, last)
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            self.assertIn(cause, done.stderr)

    def test_pictures_dropped_on_the_page_reach_the_model(self):
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        if not program:
            self.skipTest("there is no Chromium")
        hub = self.start(*self.served("smol"), "--precision=f32", f"--max-tokens={TOKENS}")
        page = Browser(program, self.folder / "profile")
        self.addCleanup(page.close)
        page.send("Page.navigate", url=hub.url)
        wait_for(lambda: page.texts("#models h2") == ["Vision models"], "it lists the model")

        def drop(files):
            for name, file in files.items():
                (self.folder / name).write_bytes(file)
            box = page.evaluate("messages.scrollIntoView(), messages.getBoundingClientRect().toJSON()")
            data = {"items": [], "files": [str(self.folder / name) for name in files], "dragOperationsMask": 1}
            for kind in ("dragEnter", "dragOver", "drop"):
                page.send("Input.dispatchDragEvent", type=kind, x=box["x"] + 9, y=box["y"] + 9, data=data)

        drop({"a.png": TWIN, "<b>.txt": b"words", "b.png": WIDE})
        wait_for(lambda: len(page.texts("#attached img")) == 2, "it shows the pictures")
        self.assertEqual(page.texts("#messages .error"), ["<b>.txt: it isn't a PNG, JPEG or WebP picture"])
        page.evaluate("document.querySelector('#attached .picture').click()")
        page.enter("#prompt", "What is this?")
        messages = user([part(WIDE), text("What is this?")])
        replies = [self.expected("smol", messages)[0]]
        wait_for(
            lambda: page.texts("#messages .assistant") == replies and page.texts("#send") == ["Send"], "it replies"
        )
        wait_for(lambda: "vision tower" in "".join(page.texts("#models .legend span")), "it shows the tower")

        drop({"large.png": file_of(picture(2600, 300, 9), compress_level=0)})
        wait_for(lambda: page.evaluate("document.querySelector('#attached img')?.naturalWidth") == 2048, "it shrinks")
        shrunk = {
            "type": "image_url",
            "image_url": {"url": page.evaluate("document.querySelector('#attached img').src")},
        }
        page.enter("#prompt", "And this?")
        messages += [{"role": "assistant", "content": replies[0]}, *user([shrunk, text("And this?")])]
        replies.append(self.expected("smol", messages)[0])
        wait_for(lambda: page.texts("#messages .assistant") == replies, "it replies again")
        self.assertEqual((len(page.texts("#messages .user img")), self.encoded(hub, "smol")), (2, 2))
        self.assertEqual(page.exceptions, [])


torch.set_grad_enabled(False)
transformers.logging.disable_progress_bar()
main()
