"""pull, list and rm, and the models that a hub serves, with a repository on a server of the test's own."""

import hashlib
import http.server
import json
import signal
import subprocess
import threading

from harness import PROGRAM, HubTest, events_of, main, user, wait_for
from made_models import babbler


class Repository(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        file = self.server.folder / self.path.rpartition("/")[2]
        content = file.read_bytes() if file.exists() and self.path.startswith("/own/") else None
        first = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.send_response(404 if content is None else 206 if first else 200)
        self.send_header("X-Repo-Commit", "c" * 40)
        if content is None:
            self.send_header("X-Error-Code", "EntryNotFound")
        else:
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content) - first))
            self.send_header("Content-Range", f"bytes {first}-{len(content) - 1}/{len(content)}")
        self.end_headers()
        return (content or b"")[first:]

    def do_GET(self):
        content = self.do_HEAD()
        self.server.sent.append(len(content))
        stalls = self.path.endswith(".safetensors") and not self.server.go_on.is_set()
        self.wfile.write(content[:50000] if stalls else content)
        if stalls:
            self.server.go_on.wait()

    def log_message(self, *arguments):
        pass


class Models(HubTest):
    def setUp(self):
        self.own = self.folder / self._testMethodName
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Repository)
        self.server.folder = babbler(self.own / "model")
        self.server.asked, self.server.sent, self.server.go_on = [], [], threading.Event()
        self.server.go_on.set()
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.addCleanup(self.server.shutdown)
        endpoint = f"http://127.0.0.1:{self.server.server_port}"
        self.online = {
            "HF_ENDPOINT": endpoint,
            "HF_HUB_OFFLINE": "",
            "HF_HUB_CACHE": str(self.own / "store"),
            "no_proxy": "*",
        }

    def listed(self):
        return {
            one["id"]: one["type"] for one in json.loads(self.run_program("list", "--json", env=self.online).stdout)
        }

    def test_a_killed_pull_looks_incomplete_and_resumes(self):
        self.server.go_on.clear()
        pulling = subprocess.Popen(
            [PROGRAM, "pull", "own/one"], env={**self.env, **self.online}, stderr=subprocess.DEVNULL
        )
        wait_for(lambda: any(one.stat().st_size == 50000 for one in self.own.rglob("*.incomplete")), "half has come")
        self.assertIn("is being downloaded", self.run_program("rm", "own/one", env=self.online).stderr)
        pulling.send_signal(signal.SIGKILL)
        pulling.wait()
        self.server.go_on.set()
        self.assertEqual(self.listed(), {"own/one": "incomplete"})
        hub = self.start(env=self.online)
        self.assertEqual(hub.ok("/v1/models")["data"], [])

        self.assertEqual(self.run_program("pull", "own/one", env=self.online).returncode, 0)
        self.assertEqual(self.server.sent[-1], (self.server.folder / "model.safetensors").stat().st_size - 50000)
        self.assertRegex(self.run_program("list", env=self.online).stdout, r"^own/one +chat +0\.\d MiB\n$")
        self.assertEqual(len(hub.say("own/one", "Hello")), 8)
        self.assertEqual(self.run_program("rm", "own/one", env=self.online).returncode, 0)
        self.assertEqual(
            (hub.ok("/v1/models")["data"], hub.ok("/hub/models")["device"]["hub_parts"]["models"]), ([], 0)
        )

    def test_rm_takes_only_what_it_names(self):
        for name in ("a.gguf", "b.gguf"):
            (self.server.folder / name).write_text(name)
        names = ["own/files/a.gguf", "own/files/b.gguf", "own/one"]
        self.assertEqual(self.run_program("pull", *names, env=self.online).returncode, 0)
        self.assertEqual(self.listed(), dict(zip(names, ["unsupported", "unsupported", "chat"])))
        for wrong in ("own/two", "own/files/c.gguf", "../model", self.server.folder, "own/files/.."):
            self.assertEqual(self.run_program("rm", wrong, env=self.online).returncode, 1, wrong)
        while names:
            self.assertEqual(list(self.listed()), names)
            self.assertEqual(self.run_program("rm", names.pop(0), env=self.online).returncode, 0)
        self.assertEqual(list(self.own.glob("store/models--*")), [])
        self.assertTrue((self.server.folder / "config.json").exists())

    def test_a_request_opens_no_path_and_downloads_only_if_allowed(self):
        (self.own / "own").mkdir()
        (self.own / "own/local").symlink_to(self.server.folder)
        in_own = ["env", "--chdir", self.own]
        strict, generous = (self.start(*flag, env=self.online, prefix=in_own) for flag in ([], ["--allow-downloads"]))
        for name in (str(self.server.folder), "./model", self.online["HF_ENDPOINT"] + "/own/one"):
            for hub in (strict, generous):
                self.assert_refused(hub.call("/hub/models/load", {"model": name}), 404, "model_not_found")
        for name in ("model", "own/local", "own/one"):
            self.assert_refused(strict.call("/v1/completions", {"model": name, "prompt": "a"}), 404, "model_not_found")
        self.assertEqual(self.server.asked, [])
        self.assert_refused(
            generous.call("/hub/models/load", {"model": "model"}), 404, "model_not_found", "can't fetch"
        )
        self.assertEqual(len(generous.say("own/one", "Hello")), 8)

    def test_models_load_on_use_and_unload_when_idle_unless_pinned(self):
        model = self.server.folder
        hub = self.start(f"a={model}", f"b={model}", "--pin=b", "--idle-unload=1")
        types = hub.ok("/hub/models")["models"]
        self.assertEqual(list(types), ["chat", "vision", "speech-to-text", "text-to-speech", "music", "image"])
        self.assertEqual(
            [(one["state"], one["bytes"] > 0) for one in types["chat"]], [("unloaded", False), ("loaded", True)]
        )
        reply = hub.say("a", "Hello")
        wait_for(lambda: hub.model("a")["state"] == "unloaded", "it unloads")
        self.assertEqual((hub.model("a")["bytes"], hub.model("b")["state"]), (0, "loaded"))
        self.assertEqual(hub.say("a", "Hello"), reply)

        self.assert_refused(hub.call("/hub/models/unload", {"model": "b"}), 409, "model_in_use", "pinned")
        self.assertFalse(hub.ok("/hub/models/pin", {"model": "b", "pinned": False})["pinned"])
        self.assertEqual(hub.ok("/hub/models/unload", {"model": "b"})["state"], "unloaded")
        running = hub.start_long_reply("a", 16000)
        self.assert_refused(hub.call("/hub/models/unload", {"model": "a"}), 409, "model_in_use", "requests")
        hub.ok("/hub/models/unload", {"model": "a", "force": True})
        self.assertEqual(events_of(running)[-1]["error"]["code"], "model_unloaded")

    def test_a_damaged_model_fails_alone(self):
        other = babbler(self.own / "other")
        hub = self.start(f"a={self.server.folder}", f"b={other}")
        (other / "model.safetensors").write_bytes(b"damaged!" * 9)
        body = {"model": "b", "messages": user("Hello")}
        self.assert_refused(hub.call("/v1/chat/completions", body), 500, "model_failed", "model.safetensors")
        self.assertEqual(len(hub.say("a", "Hello")), 8)
        refused = self.run_program("serve", "--port=0", other)
        self.assertEqual(refused.returncode, 1)
        self.assertIn("model.safetensors", refused.stderr)


main()
