"""Keys, origins, hosts and TLS. discovery_test.py has a hub that isn't on loopback."""

import http.client
import shutil
import ssl
import subprocess

from harness import HubTest, main, openai, user, wait_for
from made_models import babbler


class Access(HubTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.model = f"m={babbler(cls.folder / 'm')}"

    def test_the_key_is_made_once_and_guards_all_but_the_page_and_health(self):
        hub = self.start(self.model, "--require-key")
        file = self.folder / "config/spate/api-key"
        key = file.read_text().strip()
        self.assertEqual(
            (file.stat().st_mode & 0o777, [one.name for one in file.parent.iterdir()]), (0o600, ["api-key"])
        )
        self.assertNotIn(key, hub.log())
        for path in ("/", "/status.js", "/health"):
            self.assertEqual(hub.call(path).status, 200)
        for hub.key in (None, key[:-1], key + "x"):
            for path, body in [
                ("/v1/models", None),
                ("/metrics", None),
                ("/hub/yield", {"bytes": 1}),
                ("/nothing", None),
            ]:
                self.assert_refused(hub.call(path, body), 401, "invalid_api_key")
        self.assertRaises(openai.AuthenticationError, hub.client().models.list)
        again = self.start(self.model, "--require-key")
        again.key = key
        self.assertEqual(len(again.client().models.list().data), 1)

    def test_a_key_of_ones_own_must_be_private_and_long(self):
        file = self.folder / "own-key"
        for content, mode, complaint in [
            ("k" * 20, 0o644, "mode 600"),
            ("short", 0o600, "16 ASCII"),
            ("", 0o600, "16 ASCII"),
        ]:
            file.write_text(content)
            file.chmod(mode)
            done = self.run_program("serve", "--port=0", "--api-key-file", file)
            self.assertEqual((done.returncode, complaint in done.stderr, file.read_text()), (1, True, content))
        file.write_bytes(b"\xef\xbb\xbf" + b"k" * 20 + b"\r\n")
        hub = self.start(self.model, "--api-key-file", file)
        hub.key = "k" * 20
        hub.ok("/v1/models")

    def test_other_origins_and_hosts_are_refused_unless_allowed(self):
        hub = self.start(self.model, "--allow-origin=https://friend.example/", "--allow-host=Hub.Example")
        for host in ("localhost", f"localhost:{hub.port}", "[::1]:80", "127.1.2.3", "hub.example:443"):
            hub.ok("/v1/models", headers={"Host": host})
        for host in ("evil.example", "localhost.evil.example", "127.0.0.1.evil.example", ""):
            self.assert_refused(hub.call("/health", headers={"Host": host}), 403, "host_not_allowed")
        for origin in ("https://evil.example", "null", "http://127.0.0.1:1", "https://friend.example.evil.example"):
            response = hub.call("/hub/yield", {"bytes": 1}, {"Origin": origin})
            self.assert_refused(response, 403, "origin_not_allowed")
            self.assertIsNone(response.getheader("Access-Control-Allow-Origin"))
        self.assert_refused(hub.call("/v1/models", headers={"Sec-Fetch-Site": "cross-site"}), 403, "origin_not_allowed")
        self.assertEqual(hub.call("/", headers={"Sec-Fetch-Site": "cross-site"}).status, 200)
        hub.ok("/hub/yield", {"bytes": 1}, {"Origin": hub.url})
        for method, status in [("OPTIONS", 204), ("GET", 200)]:
            response = hub.call("/v1/models", headers={"Origin": "https://friend.example"}, method=method)
            self.assertEqual(
                (response.status, response.getheader("Access-Control-Allow-Origin")), (status, "https://friend.example")
            )

    def test_tls_serves_and_notices_a_client_that_leaves(self):
        if not shutil.which("openssl"):
            self.skipTest("there is no openssl")
        certificate, key = self.folder / "certificate.pem", self.folder / "key.pem"
        names = ["-subj", "/CN=hub", "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names, "-keyout", key, "-out", certificate],
            check=True,
            capture_output=True,
        )
        self.assertIn(
            "are not a certificate",
            self.run_program("serve", "--port=0", "--tls-certificate", key, "--tls-key", key).stderr,
        )
        hub = self.start(self.model, "--tls-certificate", certificate, "--tls-key", key)
        self.assertRaises((OSError, http.client.HTTPException), hub.call, "/health")
        trust = ssl.create_default_context(cafile=certificate)
        hub.connect = lambda: http.client.HTTPSConnection("127.0.0.1", hub.port, context=trust)
        self.assertEqual(len(hub.say("m", "Hello")), 8)
        leaving = hub.send("/v1/chat/completions", {"model": "m", "messages": user("Go on"), "max_tokens": 16000})
        wait_for(lambda: hub.model("m")["requests"] == 1, "it runs")
        leaving.close()
        wait_for(lambda: 'status="499"' in hub.call("/metrics").text, "it is cancelled")


main()
