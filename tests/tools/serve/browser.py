"""Headless Chromium, driven through its debugging pipe."""

import json
import os
import subprocess

FLAGS = ["--headless", "--no-sandbox", "--no-first-run", "--no-proxy-server", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


class Browser:
    def __init__(self, program, profile):
        (commands, self.to_it), (self.from_it, answers) = os.pipe(), os.pipe()
        # It wants its commands on descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null', "sh", program, *FLAGS]
        command += ["--remote-debugging-pipe", f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(command, stdin=commands, stdout=answers, stderr=subprocess.DEVNULL)
        os.close(commands)
        os.close(answers)
        self.unread, self.count, self.session, self.exceptions = b"", 0, {}, []
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", **target, flatten=True)
        self.send("Runtime.enable")

    def send(self, method, **params):
        self.count += 1
        os.write(
            self.to_it,
            json.dumps({"id": self.count, "method": method, "params": params, **self.session}).encode() + b"\0",
        )
        while True:
            while b"\0" not in self.unread:
                more = os.read(self.from_it, 1 << 20)
                assert more, "Chromium has ended"
                self.unread += more
            text, _, self.unread = self.unread.partition(b"\0")
            message = json.loads(text)
            if message.get("method") == "Runtime.exceptionThrown":
                self.exceptions.append(message)
            if message.get("id") == self.count:
                return message["result"]

    def evaluate(self, expression):
        result = self.send("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(one => one.textContent)")

    def enter(self, selector, text):
        self.evaluate(f"document.querySelector({json.dumps(selector)}).focus()")
        self.send("Input.insertText", text=text)
        self.send("Input.dispatchKeyEvent", type="keyDown", key="Enter", windowsVirtualKeyCode=13, text="\r")

    def close(self):
        os.close(self.to_it)
        self.process.terminate()
        self.process.wait()
