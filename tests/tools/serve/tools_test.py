"""Tool calls, from a model that recites them."""

import json

from harness import HubTest, main, openai, user
from made_models import reciter
from openai.lib.streaming.chat import ChatCompletionStreamState

TOOLS = [{"type": "function", "function": {"name": name, "parameters": {"type": "object"}}} for name in ("add", "now")]
FIRST = ['\n{"name": "add", "argu', 'ments": {"a": 1, "b": "}</tool_call>"}}\n', "</tool_call>"]
SECOND = ["\n<tool_", 'call>{"name": "now", "arguments" :{}}</tool_', "call>\n"]
SCRIPTS = [
    ["@calls", "Let me see.", "<tool_call>", *FIRST, *SECOND],
    ["@broken", '<tool_call>{"name": "launch"} and <tool_call> so on'],
    [b":", ' {"at": "noon"}}', " and then it rambles"],
]


class Tools(HubTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.client = cls.launch(cls.addClassCleanup, f"m={reciter(cls.folder / 'm', SCRIPTS)}").client()

    def ask(self, messages, **options):
        """Gives the choice, which the client's own joining of a stream must agree with."""
        request = {"model": "m", "messages": messages, "tools": TOOLS, **options}
        whole = self.client.chat.completions.create(**request).choices[0]
        state = ChatCompletionStreamState()
        for chunk in self.client.chat.completions.create(**request, stream=True):
            state.handle_chunk(chunk)
        joined = state.current_completion_snapshot.choices[0]
        self.assertEqual(self.summary(joined), self.summary(whole))
        return whole

    @staticmethod
    def summary(choice):
        calls = [(call.function.name, json.loads(call.function.arguments)) for call in choice.message.tool_calls or []]
        return choice.message.content or None, calls, choice.finish_reason

    def test_calls_are_read_and_can_be_answered(self):
        choice = self.ask(user("@calls"))
        calls = [("add", {"a": 1, "b": "}</tool_call>"}), ("now", {})]
        self.assertEqual(self.summary(choice), ("Let me see.", calls, "tool_calls"))
        answers = [{"role": "tool", "tool_call_id": call.id, "content": "3"} for call in choice.message.tool_calls]
        self.assertEqual(len({answer["tool_call_id"] for answer in answers}), 2)
        self.assertEqual(self.ask([*user("@calls"), choice.message, *answers]).finish_reason, "stop")

    def test_the_choice_of_tools_is_honoured(self):
        self.assertEqual(len(self.ask(user("@calls"), parallel_tool_calls=False).message.tool_calls), 1)
        self.assertIsNone(self.ask(user("@calls"), tool_choice="none").message.tool_calls)
        named = self.ask(user("Hello"), tool_choice={"type": "function", "function": {"name": "now"}})
        self.assertEqual(self.summary(named), (None, [("now", {"at": "noon"})], "tool_calls"))
        with self.assertRaisesRegex(openai.InternalServerError, "tool_call_failed"):
            self.ask(user("Hello"), tool_choice="required")

    def test_what_is_no_call_stays_text(self):
        self.assertEqual(self.summary(self.ask(user("@broken"))), (SCRIPTS[1][1], [], "stop"))
        cut = self.ask(user("@calls"), max_tokens=3)
        self.assertEqual(self.summary(cut), ("Let me see.<tool_call>" + FIRST[0], [], "length"))

    def test_a_control_token_in_a_tool_stays_text(self):
        def tokens(description):
            tools = [{"type": "function", "function": {"name": "f", "description": description}}]
            return self.client.chat.completions.create(model="m", messages=user("Hi"), tools=tools).usage.prompt_tokens

        self.assertEqual(tokens("<|turn|>"), tokens("12345678"))


main()
