"""Starts hubs for the tests. $SPATE_HUB is the program."""

import ctypes
import http.client
import json
import mmap
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

try:
    import openai
except ImportError:
    print("the tests' Python has no openai", end="")
    sys.exit(77)

PROGRAM = Path(os.environ["SPATE_HUB"])
EXAMPLES = Path(__file__).resolve().parents[3] / "examples/hub"
REAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MIB = 1 << 20


def wait_for(condition, what, seconds=60):
    """Gives the condition's value, once it has one."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > end:
            raise AssertionError(f"waited in vain until {what}")
        time.sleep(0.02)
    return value


def user(text):
    return [{"role": "user", "content": text}]


class MockDriver(ctypes.Structure):
    """As tests/mock_driver/controls.hpp."""

    _fields_ = [
        (name, ctypes.c_uint64)
        for name in ("total", "others", "held", "peak", "refuse_allocations", "drop_submission", "lost")
    ]


class Hub:
    def __init__(self, folder, arguments, env, prefix=()):
        self.log_file = Path(tempfile.mkstemp(".log", dir=folder)[1])
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen([*prefix, PROGRAM, "serve", *map(str, arguments)], env=env, stderr=log)
        self.key = None

    def wait_until_serving(self):
        def address():
            assert self.process.poll() is None, self.log()
            return re.search(r"serving on (https?://(\S+):(\d+))", self.log())

        found = wait_for(address, "the hub serves")
        self.url, self.port = found[1], int(found[3])

    def log(self):
        return self.log_file.read_text(errors="replace")

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def send(self, path, body=None, headers=None, method=None):
        """Gives the connection, whose answer is still to be read."""
        connection = self.connect()
        data = json.dumps(body) if isinstance(body, (dict, list)) else body
        own = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        connection.request(method or ("GET" if body is None else "POST"), path, data, {**own, **(headers or {})})
        return connection

    def call(self, *arguments, **options):
        """Gives the response, with its `text`, and its `json` if it is that."""
        connection = self.send(*arguments, **options)
        response = connection.getresponse()
        response.text = response.read().decode()
        if response.getheader("Content-Type") == "application/json" and response.text:
            response.json = json.loads(response.text)
        connection.close()
        return response

    def ok(self, *arguments, **options):
        response = self.call(*arguments, **options)
        assert response.status == 200, response.text
        return response.json

    def model(self, name):
        return next(one for one in self.ok("/hub/models")["models"]["chat"] if one["id"] == name)

    def client(self):
        direct = openai.DefaultHttpxClient(trust_env=False)
        return openai.OpenAI(base_url=self.url + "/v1", api_key=self.key or "none", max_retries=0, http_client=direct)

    def say(self, model, text, **options):
        body = {"model": model, "messages": user(text), "max_tokens": 8, "temperature": 0, **options}
        return self.ok("/v1/chat/completions", body)["choices"][0]["message"]["content"]

    def start_long_reply(self, model, tokens=4000):
        """Gives the response, once its first token has come."""
        body = {"model": model, "messages": user("Go on"), "max_tokens": tokens, "temperature": 0, "stream": True}
        response = self.send("/v1/chat/completions", body, {"Connection": "close"}).getresponse()
        assert response.status == 200, response.read()
        return response

    def stop(self):
        """It must end well, which under a sanitizer means with no report."""
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
            try:
                assert self.process.wait(60) == 0, self.log()
            finally:
                self.process.kill()
        assert self.process.returncode in (0, -signal.SIGKILL) and "Sanitizer" not in self.log(), self.log()


def events_of(response):
    lines = response.read().decode().split("\n\n")[:-1]
    return [line[6:] if line == "data: [DONE]" else json.loads(line[6:]) for line in lines]


def text_of(events):
    return "".join(one["choices"][0]["delta"].get("content", "") for one in events if "choices" in one)


class HubTest(unittest.TestCase):
    """Its hubs have a home of their own, and never use the network."""

    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder, ignore_errors=True)
        own = {"XDG_CONFIG_HOME": cls.folder / "config", "HF_HUB_CACHE": cls.folder / "store", "HF_HUB_OFFLINE": 1}
        cls.env = {**os.environ, **{name: str(value) for name, value in own.items()}}

    @classmethod
    def launch(cls, add_cleanup, *arguments, env=None, prefix=()):
        hub = Hub(cls.folder, ["--port=0", *arguments], {**cls.env, **(env or {})}, prefix)
        add_cleanup(hub.stop)
        hub.wait_until_serving()
        return hub

    def start(self, *arguments, **options):
        return self.launch(self.addCleanup, *arguments, **options)

    def mock_driver(self):
        """Gives its controls, and the variables that select it."""
        manifest = PROGRAM.parents[1] / "tests/mock_driver.json"
        if not manifest.exists():
            self.skipTest("the mock driver isn't beside the tests")
        descriptor, path = tempfile.mkstemp(dir=self.folder)
        os.ftruncate(descriptor, ctypes.sizeof(MockDriver))
        driver = MockDriver.from_buffer(mmap.mmap(descriptor, 0))
        driver.total = 2048 * MIB
        return driver, {"VK_DRIVER_FILES": str(manifest), "SPATE_MOCK_DRIVER": path}

    def start_on_mock(self, *arguments):
        driver, env = self.mock_driver()
        return self.start("--backend=vulkan", *arguments, env=env), driver

    def run_program(self, *arguments, env=None, prefix=(), seconds=600):
        command = [*prefix, PROGRAM, *map(str, arguments)]
        return subprocess.run(command, env={**self.env, **(env or {})}, capture_output=True, text=True, timeout=seconds)

    def assert_refused(self, response, status, code, *words, param=None):
        self.assertEqual(response.status, status, response.text)
        error = response.json["error"]
        self.assertEqual(set(error), {"message", "type", "param", "code"})
        self.assertEqual(error["code"], code, error)
        for word in words:
            self.assertIn(word, error["message"])
        if param:
            self.assertEqual(error["param"], param)


def main():
    result = unittest.main(exit=False, warnings="ignore").result
    if result.wasSuccessful() and result.skipped:
        print(result.skipped[0][1], end="")
        sys.exit(77)
    sys.exit(0 if result.wasSuccessful() and result.testsRun else 1)
