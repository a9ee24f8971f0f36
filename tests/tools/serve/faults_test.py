"""A driver that refuses memory, drops work, or loses the device."""

from harness import HubTest, events_of, main, text_of, user, wait_for
from made_models import babbler


class Faults(HubTest):
    def setUp(self):
        model = babbler(self.folder / self._testMethodName)
        self.hub, self.driver = self.start_on_mock(f"m={model}", "--context=512", "--grow-after=0")
        self.expected = self.hub.say("m", "Go on", max_tokens=300)

    def ask(self, text="Go on", tokens=300):
        return self.hub.call(
            "/v1/chat/completions", {"model": "m", "messages": user(text), "max_tokens": tokens, "temperature": 0}
        )

    def assert_recovers(self):
        self.assertEqual(self.hub.say("m", "Go on", max_tokens=300), self.expected)

    def test_a_failed_allocation_fails_its_request(self):
        self.driver.refuse_allocations = 1
        self.assert_refused(self.ask("x" * 5000), 503, "out_of_memory", "has 5007 tokens")
        self.driver.refuse_allocations = 0
        self.assert_recovers()
        model = babbler(self.folder / "wide", head_size=256)
        hub, driver = self.start_on_mock(f"m={model}")
        driver.refuse_allocations = 1
        self.assert_refused(hub.call("/hub/models/load", {"model": "m"}), 503, "out_of_memory", "cannot allocate")
        self.assertEqual(hub.model("m")["bytes"], 0)
        driver.refuse_allocations = 0
        self.assertEqual(len(hub.say("m", "Hello")), 8)

    def test_whichever_submission_is_dropped_no_wrong_reply_is_served(self):
        # The writes and chunks of a prompt, the writes that begin the steps, and the steps.
        for nth in range(1, 10):
            self.assert_recovers()
            self.driver.drop_submission = nth
            self.assert_refused(self.ask(str(nth) * 200), 500, "model_failed", "didn't run to its end")
        self.driver.drop_submission = 5
        self.assert_refused(self.ask(), 500, "model_failed", "didn't run to its end")
        self.assert_recovers()

    def test_after_losing_the_device_it_starts_again_on_the_same_socket(self):
        running = self.hub.start_long_reply("m", 16000)
        self.driver.lost = 1
        *pieces, last = events_of(running)
        self.assertEqual(last["error"]["code"], "device_lost")
        self.assertEqual(text_of(pieces)[:300], self.expected[: len(text_of(pieces))])
        wait_for(lambda: "starting again\n" in self.hub.log(), "it starts again")
        self.assert_recovers()
        self.assertEqual(self.hub.log().count(f"serving on {self.hub.url}"), 2)


main()
