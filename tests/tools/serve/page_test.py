"""The web page, in Chromium."""

import shutil

from browser import Browser
from harness import MIB, HubTest, main, wait_for
from made_models import reciter

MARKUP = ["<img src=x onerror=window.hit=1>", "<script>window.hit=1</script>", " <b>bold</b> &amp;"]
NAME = "<u>model</u>"


class Page(HubTest):
    def open(self, url):
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        if not program:
            self.skipTest("there is no Chromium")
        browser = Browser(program, self.folder / f"profile-{self._testMethodName}")
        self.addCleanup(browser.close)
        browser.send("Page.navigate", url=url)
        return browser

    def test_it_asks_for_the_key_chats_and_shows_memory_with_all_text_as_text(self):
        model = reciter(self.folder / "m", [["@markup", *MARKUP]])
        hub, driver = self.start_on_mock(f"{NAME}={model}", "--require-key")
        hub.key = (self.folder / "config/spate/api-key").read_text().strip()
        driver.others = 512 * MIB
        page = self.open(hub.url)
        wait_for(lambda: "API key" in "".join(page.texts("#problem")), "it asks for the key")
        page.enter("#key", hub.key)
        wait_for(lambda: page.texts("#models b") == [NAME], "it lists the model")
        self.assertEqual(page.texts("#models h2"), ["Chat models"])

        page.enter("#prompt", "<i>Hi</i>@markup")
        wait_for(lambda: page.texts("#messages p") == ["<i>Hi</i>@markup", "".join(MARKUP)], "the reply has come")
        wait_for(lambda: page.texts("#kernels li") == hub.ok("/hub/kernels")["kernels"], "it lists the kernels")
        self.assertIn("ml/sample_winner/", "".join(page.texts("#kernels li")))
        wait_for(lambda: "KV cache 4.0 MiB" in page.texts("#models .legend span"), "it shows the split")
        self.assertLessEqual({"other programs 512.0 MiB", "reserve 204.8 MiB"}, set(page.texts("#memory .legend span")))
        share = "document.querySelector('.bar > .others').offsetWidth / document.querySelector('.bar').offsetWidth"
        self.assertAlmostEqual(page.evaluate(share), 0.25, delta=0.02)

        hub.ok("/hub/yield", {"bytes": 100 * MIB})
        wait_for(lambda: f"shrank the context of {NAME}" in page.texts("#events td"), "it shows the yield")
        page.evaluate("document.querySelector('#models button').click()")
        wait_for(lambda: hub.model(NAME)["state"] == "unloaded", "its button unloads")
        self.assertEqual(page.texts("main img, main script, main u, #messages p *"), [])
        self.assertEqual((page.evaluate("window.hit"), page.exceptions), (None, []))

    def test_another_page_can_call_only_a_hub_that_allows_it(self):
        model = f"m={reciter(self.folder / 'other', [])}"
        strict = self.start(model)
        generous = self.start(model, "--require-key", f"--allow-origin={strict.url}")
        key = (self.folder / "config/spate/api-key").read_text().strip()
        page = self.open("about:blank")
        page.send("Page.enable")
        page.send("Page.setBypassCSP", enabled=True)
        for origin, target, expected in [(strict, generous, 200), (generous, strict, "refused")]:
            page.send("Page.navigate", url=origin.url + "/health")
            wait_for(lambda origin=origin: page.evaluate("location.origin") == origin.url, "the page is open")
            headers = {"Authorization": f"Bearer {key}", "X-Stainless-Lang": "js"}
            fetch = f"fetch('{target.url}/v1/models', {{headers: {headers}}}).then(one => one.status, () => 'refused')"
            self.assertEqual(page.evaluate(fetch), expected)


main()
