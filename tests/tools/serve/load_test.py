"""64 clients at once, of which some leave, some send rubbish, and some ask for memory."""

import json
import os
import random
import re
import socket
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import HubTest, events_of, main, text_of, user, wait_for
from made_models import babbler

ROUNDS = int(os.environ.get("SPATE_LOAD_ROUNDS", "3"))
CHAT = "/v1/chat/completions"
RUBBISH = [
    b"\0\xff\r\n\r\n",
    b"POST /v1/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{",
    b"GET /" + b"a" * 9000,
]


class Load(HubTest):
    def act(self, dice):
        """Does one thing that a client might, and gives what came of it."""
        hub = self.hub
        model, prompt = dice.choice("ab"), dice.choice(list(self.expected))
        body = {"model": model, "messages": user(prompt), "max_tokens": 24, "temperature": 0}
        deed = dice.choice(["ask"] * 5 + ["stream"] * 5 + ["leave"] * 3 + ["rubbish", "malformed", "yield", "watch"])
        if deed in ("ask", "stream"):
            response = hub.send(CHAT, {**body, "stream": deed == "stream"}).getresponse()
            if response.status != 200:
                self.assertIn(response.status, (429, 503))
                return response.status
            if deed == "ask":
                text = json.loads(response.read())["choices"][0]["message"]["content"]
            else:
                *pieces, last = events_of(response)
                if last != "[DONE]":
                    self.assertEqual(last["error"]["code"], "out_of_memory")
                    self.assertTrue(self.expected[prompt].startswith(text_of(pieces)))
                    return 503
                text = text_of(pieces)
            self.assertEqual(text, self.expected[prompt])
        elif deed == "leave":
            connection = hub.send(
                CHAT, {**body, "max_tokens": 200, "stream": True, "logprobs": True, "presence_penalty": 1}
            )
            if dice.random() < 0.5:
                connection.getresponse().close()
            connection.close()
        elif deed == "rubbish":
            with socket.create_connection(("127.0.0.1", hub.port)) as raw:
                raw.sendall(dice.choice(RUBBISH))
        elif deed == "malformed":
            key = dice.choice([*body, "stop", "n", "tools", "seed"])
            self.assertEqual(hub.call(CHAT, {**body, key: dice.choice([[[]], {"a": 1}, -1.5])}).status, 400)
        elif deed == "yield":
            hub.ok("/hub/yield", {"bytes": dice.choice([1 << 20, 1 << 40]), "unload": dice.random() < 0.1})
        else:
            self.assertEqual(hub.call(dice.choice(["/metrics", "/hub/models", "/hub/kernels"])).status, 200)
        return deed

    def storm(self, seed):
        def client(number):
            dice = random.Random(seed * 100 + number)
            return [self.act(dice) for _ in range(8)]

        with ThreadPoolExecutor(64) as pool:
            outcomes = Counter(outcome for outcomes in pool.map(client, range(64)) for outcome in outcomes)
        for name in "ab":
            wait_for(lambda name=name: self.hub.model(name)["requests"] == 0, "all requests have ended")
            self.hub.ok("/hub/models/unload", {"model": name, "force": True})
        return outcomes

    def holdings(self):
        own = Path(f"/proc/{self.hub.process.pid}")
        resident = int(re.search(r"RssAnon:\s*(\d+)", (own / "status").read_text())[1]) << 10
        return resident, len(list((own / "fd").iterdir())), self.driver.held

    def test_no_reply_is_crossed_and_nothing_grows(self):
        model = babbler(self.folder / "m")
        quick = [
            "--context=4096",
            "--context-floor=1024",
            "--grow-after=0.1",
            "--unload-after=0.3",
            "--measure-every=0.05",
        ]
        self.hub, self.driver = self.start_on_mock(f"a={model}", f"b={model}", "--streams=8", "--queue=16", *quick)
        self.expected = {f"{n} " * (1 + n % 9): None for n in range(40)}
        self.expected = {prompt: self.hub.say("a", prompt, max_tokens=24) for prompt in self.expected}
        self.assertEqual(len(set(self.expected.values())), 40)

        outcomes = self.storm(0) + self.storm(1)
        resident, files, device = self.holdings()
        for seed in range(2, 2 + ROUNDS):
            outcomes += self.storm(seed)
        print(outcomes, (resident, files, device), self.holdings(), file=sys.stderr)
        self.assertGreater(min(outcomes["ask"], outcomes["stream"], outcomes["leave"]), 50, outcomes)
        wait_for(lambda: self.holdings()[1] <= files, "its connections are closed")
        self.assertLessEqual(self.holdings()[2], device)
        # A sanitizer keeps a growing record of its own.
        if "libtsan" not in Path(f"/proc/{self.hub.process.pid}/maps").read_text():
            self.assertLess(self.holdings()[0] - resident, 16 << 20)


main()
