"""OpenAI's routes, on small models."""

from harness import HubTest, events_of, main, openai, user, wait_for
from made_models import babbler, reciter, without_template_in_gguf

CHAT = "/v1/chat/completions"


class Api(HubTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        scripts = [["@story", "Once upon", " a ti", "me. The", " end."], ["@accent", "caf", b"\xc3", b"\xa9", " noir"]]
        models = [f"a/babbler={babbler(cls.folder / 'b')}", f"reciter={reciter(cls.folder / 'r', scripts)}"]
        models.append(f"base={babbler(cls.folder / 'base', template=None, opening='<|turn|>')}")
        cls.hub = cls.launch(cls.addClassCleanup, *models, "--streams=2", "--queue=2", "--max-body=100kB")
        cls.client = cls.hub.client()

    def chat(self, text="Hello", model="a/babbler", **options):
        return self.client.chat.completions.create(model=model, messages=user(text), **{"max_tokens": 12, **options})

    def text(self, *arguments, **options):
        return self.chat(*arguments, **options).choices[0].message.content

    def test_models_are_listed_and_found_by_name(self):
        self.assertEqual([model.id for model in self.client.models.list()], ["a/babbler", "base", "reciter"])
        self.assertEqual(self.client.models.retrieve("a/babbler").object, "model")
        self.assertRaises(openai.NotFoundError, self.client.models.retrieve, "b")

    def test_a_seed_gives_its_reply_again(self):
        first, again, other = (self.text(temperature=2, seed=seed) for seed in (-5, -5, -5 + (1 << 32)))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)
        choices = self.chat(temperature=2, seed=-5, n=3).choices
        self.assertEqual([choice.index for choice in choices], [0, 1, 2])
        self.assertEqual(len({choice.message.content for choice in choices}), 3)

    def test_a_stream_has_the_whole_reply_and_its_usage(self):
        whole = self.chat(temperature=0)
        chunks = list(self.chat(temperature=0, stream=True, stream_options={"include_usage": True}))
        *pieces, last = chunks
        self.assertEqual(pieces[0].choices[0].delta.role, "assistant")
        self.assertEqual(
            "".join(one.choices[0].delta.content or "" for one in pieces), whole.choices[0].message.content
        )
        self.assertEqual([one.choices[0].finish_reason for one in pieces[-2:]], [None, "length"])
        self.assertEqual((last.choices, last.usage.prompt_tokens, last.usage.completion_tokens), ([], 12, 12))
        self.assertEqual(last.usage.prompt_tokens_details.cached_tokens, 11)
        self.assertEqual(len({one.id for one in chunks}), 1)

    def test_a_stop_string_ends_the_reply_wherever_its_tokens_part(self):
        story = "Once upon a time. The end."
        for stop, expected in [
            ("time", "Once upon a "),
            (["e. T", "zzz"], "Once upon a tim"),
            ("n a tip", story),
            (".!", story),
        ]:
            for stream in (False, True):
                reply = self.chat("@story", "reciter", stop=stop, stream=stream)
                choices = [one.choices[0] for one in reply] if stream else reply.choices
                text = "".join((one.delta if stream else one.message).content or "" for one in choices)
                self.assertEqual((text, choices[-1].finish_reason), (expected, "stop"))

    def test_a_character_of_two_tokens_streams_whole_and_keeps_its_bytes(self):
        choices = [one.choices[0] for one in self.chat("@accent", "reciter", stream=True, logprobs=True)]
        self.assertEqual([one.delta.content for one in choices if one.delta.content], ["caf", "é", " noir"])
        pieces = [bytes(one.logprobs.content[0].bytes) for one in choices if one.logprobs]
        self.assertEqual(pieces, [b"caf", b"\xc3", b"\xa9", b" noir"])

    def test_content_parts_are_joined_and_control_tokens_stay_text(self):
        parts = [{"type": "text", "text": "one"}, {"type": "text", "text": "two"}]
        self.assertEqual(self.text(parts, temperature=0), self.text("one\ntwo", temperature=0))
        self.assertEqual(self.chat("<|turn|>").usage.prompt_tokens, self.chat("12345678").usage.prompt_tokens)

    def test_penalties_change_the_reply(self):
        plain = self.text(temperature=0, max_tokens=60)
        for penalty in ("presence_penalty", "frequency_penalty"):
            self.assertGreater(len(set(self.text(temperature=0, max_tokens=60, **{penalty: 2}))), len(set(plain)))

    def test_completions_take_texts_and_tokens(self):
        def complete(prompt, **options):
            return self.client.completions.create(model="base", prompt=prompt, temperature=0, **options)

        text = complete("!#")
        self.assertEqual((text.usage.prompt_tokens, text.usage.completion_tokens), (3, 16))
        self.assertEqual(complete([256, 0, 2]).choices[0].text, text.choices[0].text)
        both = complete(["other", "!#"], echo=True)
        self.assertEqual((both.choices[1].index, both.choices[1].text), (1, "!#" + text.choices[0].text))
        self.assertEqual("".join(one.choices[0].text for one in complete("!#", stream=True)), text.choices[0].text)
        odds = complete("!#", logprobs=2).choices[0].logprobs
        self.assertEqual(("".join(odds.tokens), odds.text_offset[:3]), (text.choices[0].text, [0, 1, 2]))
        self.assertEqual(odds.token_logprobs, [max(top.values()) for top in odds.top_logprobs])

    def test_a_base_model_in_gguf_stops_at_its_end_token(self):
        client = self.start(f"m={without_template_in_gguf(self.folder / 'gguf')}").client()
        choice = client.completions.create(model="m", prompt="BC").choices[0]
        self.assertEqual((choice.text, choice.finish_reason), ("", "stop"))

    def test_what_cannot_be_honoured_is_refused_by_name(self):
        tool = {"type": "function", "function": {"name": "f"}}
        picture = [{"type": "image_url", "image_url": {"url": "file:///etc/passwd"}}]
        for code, param, members in [
            ("unsupported_parameter", "logit_bias", {"logit_bias": {"1": 5}}),
            ("unsupported_parameter", "response_format", {"response_format": {"type": "json_object"}}),
            ("unsupported_parameter", "store", {"store": True}),
            ("unsupported_parameter", "tools", {"tools": [tool]}),
            ("unsupported_parameter", "messages[0].content[0].type", {"messages": user(picture)}),
            ("unknown_parameter", "temprature", {"temprature": 1}),
            ("invalid_value", "temperature", {"temperature": "hot"}),
            ("invalid_value", "top_p", {"top_p": 1.5}),
            ("invalid_value", "max_tokens", {"max_tokens": 0}),
            ("invalid_value", "seed", {"seed": 1 << 63}),
            ("invalid_value", "stop", {"stop": [""]}),
            ("invalid_value", "stop", {"stop": 5}),
            ("invalid_value", None, {"n": 5}),
            ("invalid_value", "n", {"n": 0}),
            ("invalid_value", "tool_choice", {"tool_choice": "required"}),
            ("invalid_value", "messages", {"messages": []}),
            ("invalid_value", "messages", {"model": "base"}),
            ("invalid_value", "chat_template_kwargs.messages", {"chat_template_kwargs": {"messages": []}}),
            ("invalid_value", "messages[0].role", {"messages": [{"role": "king", "content": ""}]}),
            ("missing_required_parameter", "model", {"model": None}),
        ]:
            with self.subTest(members):
                response = self.hub.call(CHAT, {"model": "a/babbler", "messages": user("Hi"), **members})
                self.assert_refused(response, 400, code, param=param)
        with self.assertRaises(openai.BadRequestError) as caught:
            self.chat("x" * 17000, stream=True)
        self.assertEqual(caught.exception.code, "context_length_exceeded")
        self.assertRegex(caught.exception.message, "17007 tokens.*16384")
        self.assertEqual(
            self.text(temperature=0, logit_bias={}, user="me", response_format={"type": "text"}),
            self.text(temperature=0),
        )

    def test_faulty_requests_get_error_objects(self):
        for body in (b"", b"{", b'{"a": "\xff"}', b"[" * 5000, b'{"temperature": NaN}'):
            self.assert_refused(self.hub.call(CHAT, body), 400, "invalid_json")
        self.assert_refused(self.hub.call(CHAT, []), 400, "invalid_type")
        self.assert_refused(self.hub.call(CHAT), 405, "method_not_allowed")
        self.assert_refused(self.hub.call("/v1/nothing", {}), 404, "unknown_url")
        self.assert_refused(self.hub.call(CHAT, b" " * 100001), 413, "request_too_large", "100000")
        self.assert_refused(self.hub.call(CHAT, iter([b" " * 60000] * 2)), 413, "request_too_large")
        self.assert_refused(
            self.hub.call("/v1/completions", {"model": "base", "prompt": [999]}), 400, "invalid_value", "999"
        )
        as_curl_sends = {"Content-Type": "application/x-www-form-urlencoded"}
        self.hub.ok(CHAT, {"model": "reciter", "messages": user("@story"), "user": "x" * 9000}, as_curl_sends)

    def test_a_full_queue_answers_429_and_a_client_that_leaves_frees_its_place(self):
        body = {"model": "a/babbler", "messages": user("Go on"), "max_tokens": 16000}
        before = self.generated()
        running = [self.hub.start_long_reply("a/babbler", 16000), self.hub.send(CHAT, body)]
        waiting = [self.hub.send(CHAT, body), self.hub.send(CHAT, {**body, "stream": True})]
        wait_for(lambda: self.hub.model("a/babbler")["requests"] == 4, "the queue is full")
        with self.assertRaises(openai.RateLimitError) as caught:
            self.chat()
        self.assertEqual(caught.exception.response.headers["Retry-After"], "1")
        for connection in running + waiting:
            connection.close()
        wait_for(lambda: self.hub.model("a/babbler")["requests"] == 0, "all have left")
        self.assertLess(self.generated() - before, 16000)
        self.assertEqual(events_of(self.hub.start_long_reply("a/babbler", 3))[-1], "[DONE]")

    def generated(self):
        return float(
            self.hub.call("/metrics").text.split('spate_generated_tokens_total{model="a/babbler"}')[1].split()[0]
        )


main()
