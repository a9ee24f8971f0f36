"""The official client on a real model, against transformers."""

import json
import os
import unittest
from pathlib import Path

from harness import REAL_MODEL, HubTest, main, user

# With tools and calls, in the manner of Qwen's.
TEMPLATE = """{% if tools %}<|im_start|>system
You can call these functions:
{% for tool in tools %}{{ tool | tojson }}
{% endfor %}<|im_end|>
{% endif %}{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}{% for call in message.tool_calls %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}<|im_start|>assistant
"""


@unittest.skipIf(os.environ.get("HF_HUB_OFFLINE"), "HF_HUB_OFFLINE forbids downloading the real model")
class RealModel(HubTest):
    @classmethod
    def setUpClass(cls):
        import torch
        import transformers

        super().setUpClass()
        cls.env = {**os.environ, "XDG_CONFIG_HOME": cls.env["XDG_CONFIG_HOME"]}
        pulled = cls.run_program(cls, "pull", REAL_MODEL)
        assert pulled.returncode == 0, pulled.stderr
        snapshot = Path(pulled.stdout.strip())
        caller = cls.folder / "caller"
        caller.mkdir()
        for file in snapshot.iterdir():
            (caller / file.name).symlink_to(file)
        (caller / "chat_template.jinja").write_text(TEMPLATE)
        cls.client = cls.launch(
            cls.addClassCleanup, REAL_MODEL, f"caller={caller}", "--precision=f32", "--context=2048"
        ).client()
        cls.tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(snapshot)
        cls.reference = transformers.AutoModelForCausalLM.from_pretrained(snapshot, dtype=torch.float32)

    def generate(self, text, count):
        """Gives the prompt's length, the reply's tokens and their log probabilities."""
        inputs = self.tokenizer(text, add_special_tokens=False, return_tensors="pt")
        made = self.reference.generate(
            **inputs, do_sample=False, max_new_tokens=count, output_logits=True, return_dict_in_generate=True
        )
        length = inputs["input_ids"].shape[1]
        return length, made.sequences[0, length:].tolist(), [logits[0].log_softmax(-1) for logits in made.logits]

    def test_the_reply_and_its_odds_are_those_of_transformers(self):
        messages = user("What is the capital of France?")
        length, tokens, odds = self.generate(
            self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False), 30
        )
        reply = self.client.chat.completions.create(
            model=REAL_MODEL, messages=messages, temperature=0, logprobs=True, top_logprobs=3
        )
        choice = reply.choices[0]
        self.assertEqual((choice.message.content, choice.finish_reason), (self.tokenizer.decode(tokens[:-1]), "stop"))
        self.assertEqual((reply.usage.prompt_tokens, reply.usage.completion_tokens), (length, len(tokens) - 1))
        for ours, token, theirs in zip(choice.logprobs.content, tokens, odds):
            self.assertAlmostEqual(ours.logprob, theirs[token].item(), delta=1e-3)
            for other, value, index in zip(ours.top_logprobs, *theirs.topk(3), strict=True):
                self.assertEqual(other.token, self.tokenizer.decode(index))
                self.assertAlmostEqual(other.logprob, value.item(), delta=1e-3)

    def test_a_completion_streams_the_text_of_transformers(self):
        _, tokens, _ = self.generate("The three primary colours are", 8)
        chunks = self.client.completions.create(
            model=REAL_MODEL, prompt="The three primary colours are", temperature=0, max_tokens=8, stream=True
        )
        self.assertEqual("".join(chunk.choices[0].text for chunk in chunks), self.tokenizer.decode(tokens))

    def test_it_calls_a_tool_from_the_prompt_that_transformers_makes(self):
        tools = [{"type": "function", "function": {"name": "weather", "parameters": {"city": {"type": "string"}}}}]

        def conversation(arguments):
            call = {"id": "1", "type": "function", "function": {"name": "weather", "arguments": arguments}}
            answered = [
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "1", "content": "Rain"},
            ]
            return [*user("Weather in Oslo?"), *answered, *user("Weather in Lima?")]

        choice = {"type": "function", "function": {"name": "weather"}}
        reply = self.client.chat.completions.create(
            model="caller", messages=conversation('{"city": "Oslo"}'), tools=tools, tool_choice=choice, temperature=0
        )
        call = reply.choices[0].message.tool_calls[0].function
        self.assertEqual((call.name, json.loads(call.arguments)), ("weather", {"city": "Lima"}))
        text = self.tokenizer.apply_chat_template(
            conversation({"city": "Oslo"}), tools, chat_template=TEMPLATE, tokenize=False
        )
        opened = self.tokenizer.encode(text + '<tool_call>\n{"name": "weather", "arguments":', add_special_tokens=False)
        self.assertEqual(reply.usage.prompt_tokens, len(opened))


main()
