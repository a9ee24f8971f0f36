"""The memory policy on a real hub, whose driver keeps its own count and plays the other programs."""

import sys

from harness import EXAMPLES, MIB, PROGRAM, HubTest, events_of, main, text_of, user, wait_for
from made_models import babbler

sys.path.insert(0, str(EXAMPLES.parents[1] / "tools/bench"))
import share_memory

RESERVE = 200 * MIB
QUICK = [f"--memory-reserve={RESERVE}", "--measure-every=0.02", "--pressure-after=0.1", "--unload-after=0.5"]


class Memory(HubTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        model = babbler(cls.folder / "wide", head_size=256)
        cls.models = [f"{name}={model}" for name in "abc"]

    @staticmethod
    def leave(driver, free):
        driver.others = driver.total - driver.held - free

    def steps(self, hub, cause):
        return [
            (one["step"], one["model"])
            for one in hub.ok("/hub/models")["events"]
            if one["cause"] == cause and one["model"]
        ]

    def test_the_split_adds_up_to_the_drivers_figure(self):
        hub, driver = self.start_on_mock(*self.models)
        driver.others = 300 * MIB
        for name in "ab":
            hub.say(name, "Hello")
        wait_for(lambda: hub.model("b")["context"] == 8192, "it has its context")
        report = hub.ok("/hub/models")
        device, models = report["device"], report["models"]["chat"]
        self.assertEqual(models[0]["memory"]["kv_cache"], 8192 * 16384)
        self.assertEqual(sum(sum(one["memory"].values()) for one in models), device["hub_parts"]["models"])
        self.assertEqual(sum(device["hub_parts"].values()), device["hub"])
        self.assertAlmostEqual(device["hub"], driver.held, delta=driver.held / 100)
        self.assertAlmostEqual(device["others"], 300 * MIB, delta=3 * MIB)
        self.assertEqual(device["reserve"], driver.total // 10)

    def test_under_pressure_it_shrinks_then_unloads_and_then_grows_back(self):
        hub, driver = self.start_on_mock(*self.models, *QUICK, "--grow-after=0.5", "--context-floor=512")
        expected = hub.say("b", "Go on", max_tokens=400)
        hub.say("a", "Hello")
        wait_for(lambda: hub.model("a")["context"] == 8192, "it has its context")

        running = hub.start_long_reply("b", 400)
        self.leave(driver, RESERVE - 250 * MIB)
        wait_for(lambda: driver.total - driver.others - driver.held >= RESERVE, "the reserve is free")
        self.assertEqual(text_of(events_of(running)[:-1]), expected)
        self.assertEqual(self.steps(hub, "pressure"), [("shrink_context", "a"), ("shrink_context", "b")])
        self.assertEqual(hub.model("a")["context"], 512)
        self.assertTrue(512 < hub.model("b")["context"] < 8192)

        running = hub.start_long_reply("b", 4000)
        self.leave(driver, 0)
        self.assertEqual(events_of(running)[-1]["error"]["code"], "out_of_memory")
        self.assertEqual(self.steps(hub, "pressure")[-2:], [("unload", "a"), ("unload", "b")])
        refused = hub.call("/v1/chat/completions", {"model": "b", "messages": user("Hello")})
        self.assert_refused(refused, 503, "out_of_memory", "b needs", "the reserve is 200.0 MiB")

        self.leave(driver, RESERVE + 60 * MIB)
        driver.peak = 0
        self.assertEqual(hub.say("b", "Go on", max_tokens=400), expected)
        self.assertEqual(hub.model("b")["context"], 512)
        too_long = hub.call("/v1/chat/completions", {"model": "b", "messages": user("x" * 600)})
        self.assert_refused(too_long, 503, "out_of_memory", "607 tokens", "holds 512")
        self.assertLessEqual(driver.peak, driver.total - driver.others - RESERVE)
        driver.others = 0
        wait_for(lambda: hub.model("b")["context"] == 8192, "it grows back")

    def test_a_yield_is_met_by_shrinking_and_keeps_the_conversation(self):
        hub, driver = self.start_on_mock(*self.models, *QUICK)
        body = {"model": "a", "messages": user("x" * 200), "max_tokens": 4, "temperature": 0}
        first = hub.ok("/v1/chat/completions", body)
        endless = hub.start_long_reply("a", 100000)
        held = driver.held
        answer = hub.ok("/hub/yield", {"bytes": 50 * MIB, "unload": True})
        self.assertEqual((answer["met"], answer["unload_in_seconds"]), (True, None))
        self.assertEqual(held - driver.held, answer["released"])
        self.assertLess(answer["released"], 80 * MIB)
        endless.close()
        again = hub.ok("/v1/chat/completions", body)
        self.assertEqual(
            (again["choices"], again["usage"]["prompt_tokens_details"]), (first["choices"], {"cached_tokens": 206})
        )

        wait_for(lambda: hub.model("a")["requests"] == 0, "the client has left")
        self.assertFalse(hub.ok("/hub/yield", {"bytes": 1 << 40})["met"])
        self.assertEqual((hub.model("a")["state"], hub.model("a")["context"]), ("loaded", 2048))
        self.assertEqual(hub.ok("/hub/yield", {"bytes": 1 << 40, "unload": True})["unload_in_seconds"], 0.5)
        wait_for(lambda: hub.model("a")["state"] == "unloaded", "the chat model goes")
        self.assert_refused(hub.call("/hub/yield", {"bytes": -1}), 400, "invalid_value", param="bytes")

    def test_a_small_yield_is_met_though_the_allocator_frees_whole_blocks(self):
        driver, env = self.mock_driver()
        env["SPATE_RESIZE_IN_PLACE"] = "0"  # Then a small cache lies in the allocator's blocks.
        hub = self.start(*self.models, "--backend=vulkan", "--context=2048", "--context-floor=128", env=env)
        hub.say("a", "Hello")
        wait_for(lambda: hub.model("a")["context"] == 2048, "it has its context")
        held = driver.held
        while hub.ok("/hub/yield", {"bytes": MIB})["met"]:
            self.assertLessEqual(driver.held, held - MIB)
            held = driver.held
        self.assertEqual(hub.model("a")["context"], 128)

    def test_a_load_evicts_the_least_recent_within_the_budget(self):
        hub, driver = self.start_on_mock(
            *self.models, "--context=4096", "--context-floor=4096", "--memory-budget=280MiB"
        )
        for name in "abac":
            hub.say(name, "Hello")
        self.assertEqual(self.steps(hub, "admission"), [("unload", "b")])
        for name in "ac":
            hub.ok("/hub/models/pin", {"model": name})
        self.assert_refused(hub.call("/hub/models/load", {"model": "b"}), 503, "out_of_memory", "budget of 280.0 MiB")
        hub.ok("/hub/models/pin", {"model": "c", "pinned": False})
        # Its cache grows at the cost of the idle model, as soon as its prompt has come.
        growing = hub.send("/v1/completions", {"model": "a", "prompt": "x" * 7000})
        wait_for(lambda: hub.model("a")["context"] >= 7000, "it grows")
        growing.close()
        self.assertEqual(hub.model("c")["state"], "unloaded")
        self.assertLessEqual(driver.peak, 280 * MIB)

    def test_a_pin_at_the_start_waits_for_room(self):
        driver, env = self.mock_driver()
        driver.others = driver.total - RESERVE
        hub = self.start(*self.models, "--backend=vulkan", "--pin=a", env=env)
        self.assertIn("warning: a needs", hub.log())
        driver.others = 0
        hub.say("a", "Hello")
        self.assertTrue(hub.model("a")["pinned"])

    def test_the_benchmark_of_sharing_runs(self):
        driver, env = self.mock_driver()

        class Rival:
            def free(self):
                return driver.total - driver.others - driver.held

            def take(self, size):
                driver.others += size

            def release(self):
                driver.others = 0

        options = ["--backend=vulkan", *QUICK, "--grow-after=2"]
        untimed = share_memory.Goals(yield_seconds=float("inf"), prompt_tokens=100)
        self.assertTrue(share_memory.run(PROGRAM, self.folder / "wide", options, Rival(), untimed, {**self.env, **env}))


main()
