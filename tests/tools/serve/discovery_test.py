"""DNS-SD, between two network namespaces that are made here and lead nowhere else."""

import json
import os
import shutil
import subprocess
import sys
import unittest

from harness import HubTest, main, wait_for
from made_models import babbler

# Another implementation's view, and a request to what it finds.
BROWSE = """
import http.client, json, sys, zeroconf
found = zeroconf.Zeroconf(["192.0.2.2"]).get_service_info("_spate._tcp.local.", "Küche._spate._tcp.local.", 20000)
statuses = []
for headers in ({}, {"Authorization": "Bearer " + sys.argv[1]}):
    connection = http.client.HTTPConnection(found.parsed_addresses()[0], found.port)
    connection.request("GET", "/v1/models", headers=headers)
    statuses.append(connection.getresponse().status)
print(json.dumps([found.port, found.decoded_properties["tls"], statuses]))
"""


def ip(*words):
    return subprocess.run(["ip", *words], capture_output=True).returncode == 0


class Discovery(HubTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        spaces = [f"spate-{os.getpid()}-{side}" for side in ("hub", "client")]
        for space in spaces:
            if not shutil.which("ip") or not ip("netns", "add", space):
                raise unittest.SkipTest("network namespaces can't be made")
            cls.addClassCleanup(ip, "netns", "delete", space)
        assert ip("-n", spaces[0], "link", "add", "lan", "type", "veth", "peer", "name", "lan", "netns", spaces[1])
        for number, space in enumerate(spaces, 1):
            assert ip("-n", space, "address", "add", f"192.0.2.{number}/24", "dev", "lan")
            assert ip("-n", space, "link", "set", "lan", "up") and ip("-n", space, "link", "set", "lo", "up")
        assert ip("-n", spaces[0], "address", "add", "192.0.2.3/24", "dev", "lan")
        cls.at_hub, cls.at_client = (["ip", "netns", "exec", space] for space in spaces)
        cls.model = f"m={babbler(cls.folder / 'm')}"

    def discovered(self):
        done = self.run_program("discover", "--json", "--seconds=1.5", prefix=self.at_client)
        self.assertEqual(done.returncode, 0, done.stderr)
        return {hub["url"]: hub["name"] for hub in json.loads(done.stdout)}

    def test_hubs_on_the_network_are_found_and_need_their_key(self):
        def start(*arguments):
            return self.start(self.model, "--name=Küche", *arguments, prefix=self.at_hub)

        start()
        start("--host=0.0.0.0", "--no-announce")
        first = start("--host=0.0.0.0")
        found = wait_for(self.discovered, "the hub is found")
        self.assertIn(found, [{f"http://192.0.2.{own}:{first.port}": "Küche"} for own in (1, 3)])
        key = (self.folder / "config/spate/api-key").read_text().strip()
        browsed = subprocess.run([*self.at_client, sys.executable, "-c", BROWSE, key], capture_output=True, text=True)
        self.assertEqual(json.loads(browsed.stdout or "0"), [first.port, "0", [401, 200]], browsed.stderr)

        second = start("--host=192.0.2.3")
        wait_for(lambda: self.discovered().get(second.url) == "Küche #2", "the second takes another name")
        first.stop()
        self.assertEqual(self.discovered(), {second.url: "Küche #2"})


main()
