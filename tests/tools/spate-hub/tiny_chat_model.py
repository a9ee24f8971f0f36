"""Saves a small random-weight chat model, with a context of 64 tokens: tiny_chat_model.py FOLDER."""

import sys

import tokenizers
import torch
import transformers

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
transformers.LlamaForCausalLM(config).save_pretrained(sys.argv[1])
