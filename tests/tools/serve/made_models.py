"""Small Llama models for the tests."""

import json

import numpy as np
import tokenizers
from safetensors.numpy import save_file

PLAIN_TEMPLATE = "{% for message in messages %}<|turn|>{{ message.role }}:{{ message.content }}{% endfor %}<|turn|>"
# The reply follows from the prompt's last token, so the last message ends the prompt.
TOOL_TEMPLATE = (
    "{% if tools %}<|turn|>{{ tools | tojson }}{% endif %}"
    "{% for message in messages %}<|turn|>{{ message.role }}:{{ message.content }}"
    "{% for call in message.tool_calls %}<tool_call>\n{{ call.function | tojson }}\n</tool_call>{% endfor %}"
    "{% endfor %}"
)


def _tokenizer(words=()):
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({letter: i for i, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|turn|>", "<|end|>", "<tool_call>", "</tool_call>"])
    tokenizer.add_tokens(list(words))
    return tokenizer


def _save(folder, tokenizer, template, embedding, output, matrix, head_size, end=None):
    vocabulary, width = embedding.shape
    heads = 4 * head_size
    tensors = {"model.embed_tokens.weight": embedding, "lm_head.weight": output, "model.norm.weight": np.ones(width)}
    shapes = {f"self_attn.{name}_proj": (heads, width) for name in "qkv"} | {"self_attn.o_proj": (width, heads)}
    shapes |= {"mlp.gate_proj": (32, width), "mlp.up_proj": (32, width), "mlp.down_proj": (width, 32)}
    for layer in ("model.layers.0", "model.layers.1"):
        tensors |= {f"{layer}.{name}.weight": matrix(shape) for name, shape in shapes.items()}
        tensors |= {f"{layer}.{name}_layernorm.weight": np.ones(width) for name in ("input", "post_attention")}
    config = {"model_type": "llama", "vocab_size": vocabulary, "hidden_size": width, "intermediate_size": 32}
    config |= {"num_hidden_layers": 2, "num_attention_heads": 4, "head_dim": head_size}
    config |= {"max_position_embeddings": 16384, "eos_token_id": end}
    folder.mkdir(parents=True)
    save_file(
        {name: np.array(one, np.float32, order="C") for name, one in tensors.items()}, folder / "model.safetensors"
    )
    (folder / "config.json").write_text(json.dumps(config))
    if template:
        (folder / "chat_template.jinja").write_text(template)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def babbler(folder, head_size=8, template=PLAIN_TEMPLATE, opening=None):
    """It never ends a reply. With heads of 256, a token of its cache takes 16 KiB."""
    random = np.random.default_rng(1)
    tokenizer = _tokenizer()
    if opening:
        special = [(opening, tokenizer.token_to_id(opening))]
        tokenizer.post_processor = tokenizers.processors.TemplateProcessing(f"{opening} $A", special_tokens=special)
    embedding, output = random.normal(size=(2, tokenizer.get_vocab_size(), 32))
    output[94:] = 0  # Its likeliest tokens are then printable ASCII.
    return _save(folder, tokenizer, template, embedding, output, lambda shape: random.normal(0, 0.25, shape), head_size)


def without_template_in_gguf(folder):
    """A model whose every weight is 0, so that it always says token 0, which is its end token."""
    import gguf

    folder.mkdir()
    writer = gguf.GGUFWriter(folder / "model.gguf", "llama")
    sizes = {"block_count": 1, "context_length": 64, "embedding_length": 32, "feed_forward_length": 32}
    for key, size in (sizes | {"attention.head_count": 1}).items():
        writer.add_uint32(f"llama.{key}", size)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list([chr(code) for code in range(65, 97)])
    writer.add_eos_token_id(0)
    layer = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down", "attn_norm", "ffn_norm"]
    for name in ["token_embd", "output_norm", *(f"blk.0.{name}" for name in layer)]:
        writer.add_tensor(f"{name}.weight", np.zeros(32 if name.endswith("norm") else (32, 32), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    return folder


def reciter(folder, scripts):
    """After any piece of a script it says the next, and after the last it ends. A piece is one token, or a byte."""
    tokenizer = _tokenizer(piece for script in scripts for piece in script if isinstance(piece, str))
    vocabulary = tokenizer.get_vocab_size()
    end = tokenizer.token_to_id("<|end|>")

    def token(piece):
        # The byte alphabet spells these bytes as Latin-1 does.
        return tokenizer.token_to_id(piece if isinstance(piece, str) else piece.decode("latin-1"))

    after = np.full(vocabulary, end)
    for script in scripts:
        after[[token(piece) for piece in script[:-1]]] = [token(piece) for piece in script[1:]]
    embedding = np.eye(vocabulary, 320)
    output = 10 * np.eye(vocabulary)[after].T @ embedding
    return _save(folder, tokenizer, TOOL_TEMPLATE, embedding, output, np.zeros, 8, end)
