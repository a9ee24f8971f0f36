"""Two hubs behind nginx, with the configuration that is shipped."""

import copy
import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness import EXAMPLES, HubTest, main, wait_for
from made_models import babbler

AROUND = """
daemon off; master_process off; pid nginx.pid; error_log stderr crit;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    {}
}}
"""


class Nginx(HubTest):
    def test_requests_go_on_when_one_hub_is_killed(self):
        program = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
        if not program:
            self.skipTest("there is no nginx")
        model = f"m={babbler(self.folder / 'm')}"
        hubs = [self.start(model, "--require-key") for _ in range(2)]
        front = copy.copy(hubs[0])
        with socket.create_server(("127.0.0.1", 0)) as free:
            front.port = free.getsockname()[1]
        text = (EXAMPLES / "nginx.conf").read_text().replace("listen 80;", f"listen 127.0.0.1:{front.port};")
        for number, hub in enumerate(hubs, 1):
            front.key = hub.key = (self.folder / "config/spate/api-key").read_text().strip()
            text = text.replace(f"192.0.2.{number}:8080", f"127.0.0.1:{hub.port}")
        self.assertNotIn("192.0.2.", text)
        (self.folder / "nginx.conf").write_text(AROUND.format(text))
        nginx = subprocess.Popen([program, "-e", "stderr", "-p", self.folder, "-c", "nginx.conf"])
        self.addCleanup(nginx.kill)
        wait_for(lambda: socket.socket().connect_ex(("127.0.0.1", front.port)) == 0, "nginx listens")

        # A stream's first token comes while the rest is still being made.
        stream = front.start_long_reply("m", 16000)
        self.assertIn(b"assistant", stream.readline())
        self.assertEqual(sum(hub.model("m")["requests"] for hub in hubs), 1)
        stream.close()
        wait_for(lambda: not any(hub.model("m")["requests"] for hub in hubs), "the hub sees the client leave")

        for hub in hubs:
            hub.ok("/hub/yield", {"bytes": 1 << 40})
        for _ in range(3):
            too_long = front.call("/v1/completions", {"model": "m", "prompt": "x" * 5000})
            self.assert_refused(too_long, 503, "out_of_memory")

        expected = front.say("m", "Hello", max_tokens=600)
        with ThreadPoolExecutor(4) as pool:
            replies = [pool.submit(front.say, "m", "Hello", max_tokens=600) for _ in range(8)]
            wait_for(lambda: all(hub.model("m")["requests"] for hub in hubs), "both hubs work")
            hubs[0].process.kill()
            self.assertEqual([reply.result() for reply in replies], [expected] * 8)
        self.assertEqual(front.call("/hub/models").status, 404)


main()
