"""Writes tokenizers into GGUF files as llama.cpp's converter does, and records what the originals give."""

import json

import gguf
import tokenizer_oracle
from tokenizers import AddedToken, Regex, Tokenizer, decoders, normalizers
from tokenizers import pre_tokenizers as pre

# From the tokenizer.json of Llama 3, Qwen2, Qwen3.5 and Mistral NeMo.
START = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?"
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
WORDS = {
    "llama-bpe": tokenizer_oracle.WORDS,
    "qwen2": START + r"\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*",
    "qwen35": START + r"[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*",
    "tekken": rf"[^\r\n\p{{L}}\p{{N}}]?{UPPER}*{LOWER}+|[^\r\n\p{{L}}\p{{N}}]?{UPPER}+{LOWER}*"
    + r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*",
}


def converted(tokenizer, rule, root):
    described = json.loads(tokenizer.to_str())
    tokens = [tokenizer.id_to_token(token) for token in range(tokenizer.get_vocab_size())]
    kinds = [gguf.TokenType.BYTE if text.startswith("<0x") else gguf.TokenType.NORMAL for text in tokens]
    for added in described["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED

    writer = gguf.GGUFWriter(root / f"{rule}.gguf", "llama")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_eos_token_id(tokenizer.token_to_id("<|im_end|>"))
    writer.add_chat_template("{{ messages[0].content }}{{ eos_token }}")
    if rule == "pieces":
        writer.add_tokenizer_model("llama")
        writer.add_token_scores([-float(token) for token in range(len(tokens))])
    else:
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(rule)
        writer.add_token_merges([" ".join(pair) for pair in described["model"]["merges"]])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return tokenizer_oracle.record(tokenizer, root / f"{rule}.gguf")


def plain(tokenizer):
    """With only such added tokens as GGUF can describe."""
    described = json.loads(tokenizer.to_str())
    del described["added_tokens"][1:]
    result = Tokenizer.from_str(json.dumps(described))
    result.add_tokens([*tokenizer_oracle.ADDED[:4], AddedToken("<think>", normalized=False)])
    return result


def with_every_merge(tokenizer):
    """As a SentencePiece model's tokenizer.json has them: each way to make each token, in the order of the tokens."""
    described = json.loads(tokenizer.to_str())
    ids = described["model"]["vocab"]
    cuts = [(text[:cut], text[cut:]) for text in ids for cut in range(1, len(text)) if not text.startswith("<0x")]
    pairs = [pair for pair in cuts if pair[0] in ids and pair[1] in ids and "".join(pair) != "<unk>"]
    described["model"]["merges"] = sorted(pairs, key=lambda pair: (ids["".join(pair)], ids[pair[0]]))
    return Tokenizer.from_str(json.dumps(described))


def record(root):
    train, by_bytes = tokenizer_oracle.train, decoders.ByteLevel()
    originals = {"gpt-2": train(None, pre.ByteLevel(add_prefix_space=False), by_bytes)}
    for rule, words in WORDS.items():
        split = pre.Split(Regex(words + tokenizer_oracle.SPACES), "isolated")
        steps = pre.Sequence([split, pre.ByteLevel(add_prefix_space=False, use_regex=False)])
        is_qwen = rule.startswith("qwen")
        originals[rule] = train(normalizers.NFC() if is_qwen else None, steps, by_bytes, ignore_merges=not is_qwen)
    originals["pieces"] = with_every_merge(tokenizer_oracle.trained_tokenizers()["mistral"])
    return {rule: converted(plain(tokenizer), rule, root) for rule, tokenizer in originals.items()}
