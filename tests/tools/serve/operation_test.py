"""The config file, metrics, and shutting down."""

import shutil
import signal
import socket
import subprocess

from harness import EXAMPLES, MIB, PROGRAM, REAL_MODEL, HubTest, events_of, main, wait_for
from made_models import babbler
from prometheus_client.parser import text_string_to_metric_families


class Operation(HubTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.path = babbler(cls.folder / "m")
        cls.model = f"m={cls.path}"

    def test_the_shipped_config_is_read_and_the_command_line_wins(self):
        file = self.folder / "hub.toml"
        text = (EXAMPLES / "hub.toml").read_text().replace(REAL_MODEL, str(self.path))
        file.write_text(
            "\ufeff" + text + 'pin = ["small"]  # Now.\nannounce = false\nrequire-key = false\n', newline="\r\n"
        )
        hub = self.start("--config", file, "--host=127.0.0.1")
        self.assertEqual((hub.ok("/hub/models")["device"]["budget"], hub.model("small")["pinned"]), (6144 * MIB, True))

    def test_systemd_accepts_the_shipped_unit(self):
        if not shutil.which("systemd-analyze"):
            self.skipTest("there is no systemd-analyze")
        unit = self.folder / "spate-hub.service"
        shipped = (EXAMPLES / unit.name).read_text().replace("%h/spate/bin/spate-hub", str(PROGRAM))

        def complaints(text):
            unit.write_text(text)
            done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True, check=False)
            return [line for line in done.stderr.splitlines() if unit.name in line]

        self.assertEqual(complaints(shipped), [])
        self.assertTrue(complaints(shipped.replace("Restart=", "Restrat=")))

    def test_a_faulty_config_is_named(self):
        file = self.folder / "faulty.toml"
        for text, complaint in [
            ("port = 1", "version = 1"),
            ("version = 2", "its version is 2"),
            ("version = 1\nprot = 1", 'no setting "prot"'),
            ("version = 1\nstreams = 99", "--streams"),
            ("version = 1\nrequire-key = perhaps", "--require-key"),
            ('version = 1\nmemory-budget = "6 pints"', "--memory-budget"),
            ("version = 1\n[memory]\nbudget = 1", "[memory]"),
        ]:
            file.write_text(text)
            done = self.run_program("serve", "--port=0", "--config", file)
            self.assertEqual(
                (done.returncode, str(file) in done.stderr, complaint in done.stderr), (1, True, True), done.stderr
            )
        self.assertEqual(self.run_program("serve", "--idle-unload=nan").returncode, 2)

    def test_prometheus_can_read_the_metrics(self):
        name = 'odd "name"\\\n'
        hub = self.start(f"{name}={self.path}")
        hub.say(name, "Hello")
        hub.call("/no/such/path")
        families = text_string_to_metric_families(hub.call("/metrics").text)
        values = {(one.name, *sorted(one.labels.values())): one.value for family in families for one in family.samples}
        self.assertEqual(values["spate_generated_tokens_total", name], 8)
        self.assertEqual(values["spate_prompt_tokens_total", name], 12)
        self.assertEqual(values["spate_model_bytes", name, "weights"], hub.model(name)["memory"]["weights"])
        self.assertEqual(values["spate_requests_total", "/v1/chat/completions", "200"], 1)
        self.assertEqual(values["spate_requests_total", "", "404"], 1)
        self.assertEqual(values["spate_request_seconds_count", "/v1/chat/completions"], 1)

    def test_sigterm_lets_replies_finish_and_a_second_ends_them_with_an_error(self):
        hub = self.start(self.model, "--shutdown-grace=100")
        short, endless = (hub.start_long_reply("m", tokens) for tokens in (500, 16000))
        hub.process.send_signal(signal.SIGTERM)
        wait_for(lambda: hub.call("/health").status == 503, "it refuses new requests")
        self.assertEqual(events_of(short)[-1], "[DONE]")
        hub.process.send_signal(signal.SIGTERM)
        self.assertEqual(events_of(endless)[-1]["error"]["code"], "shutting_down")
        self.assertEqual(hub.process.wait(60), 0)

    def test_a_port_that_is_taken_is_an_error(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            done = self.run_program("serve", f"--port={taken.getsockname()[1]}")
        self.assertEqual((done.returncode, "Address already in use" in done.stderr), (1, True))


main()
