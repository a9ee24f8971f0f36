"""Saves a small random-weight chat model, with a context of 64 tokens, also as GGUF: tiny_chat_model.py FOLDER."""

import sys
from pathlib import Path

import tokenizers
import torch
import transformers

sys.path.insert(0, str(Path(__file__).parents[3] / "tools/bench"))
from random_gguf import save_gguf

torch.manual_seed(1)
letters = tokenizers.Tokenizer(tokenizers.models.BPE({chr(code): code - 33 for code in range(33, 127)}, []))
letters.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
letters.decoder = tokenizers.decoders.ByteLevel()
tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=letters)
tokenizer.chat_template = "{% for message in messages %}<{{ message.role }}>{{ message.content }}{% endfor %}<reply>"
tokenizer.save_pretrained(sys.argv[1])

config = transformers.LlamaConfig(
    vocab_size=94,
    hidden_size=32,
    intermediate_size=48,
    num_hidden_layers=2,
    num_attention_heads=2,
    max_position_embeddings=64,
    initializer_range=0.3,
    eos_token_id=None,
)
model = transformers.LlamaForCausalLM(config)


def write_tokenizer(writer):
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list([chr(code) for code in range(33, 127)])
    writer.add_chat_template(tokenizer.chat_template)


with torch.no_grad():
    save_gguf(model, ["F32"], lambda name, columns: 0.3, Path(sys.argv[1]) / "model.gguf", write_tokenizer)
model.save_pretrained(sys.argv[1])
