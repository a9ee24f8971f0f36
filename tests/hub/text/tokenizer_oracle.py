"""Trains small tokenizers of each supported kind, and records what `tokenizers` makes of many texts and ids."""

import json
import random
from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, trainers
from tokenizers import pre_tokenizers as pre

TEXTS = [
    "",
    "The quick brown fox doesn't jump; it's said they'RE lazy, and I'LL agree. We've 3 o'clocks.",
    'def main(argv):\n\tif x_1 >= 0x1F:  # note\r\n        return {"a": [1, 2.5e-3]}\n\n\n',
    "1234567890 3.14159 1,000,000 ٣٤٥ ½ Ⅷ ２０２４ x2y",
    "你好，世界！日本語のテキスト、한국어 문장. Привет, мир! مرحبا नमस्ते ไทย",
    "👍🏽 👨\u200d👩\u200d👧 🇫🇷 ❤\ufe0f🙂🙂 \U0001fae8",
    "  lead\u00a0nb\u2003em\u3000wide\u180e \u180e\u200b\u2028\x85\x0b\x0c\x1c\x00 \t \n \n  trail   ",
    "cafe\u0301 café A\u030a \u212b ﬁ \u1112\u1161\u11ab a\u0323\u0307 a\u0307\u0323 ſ 'ſ K ▁ ▁▁x Ġ",
    "<s>a</s> <s> b <|im_start|>user\nHi<|im_end|>\n<|im_ <0x41> <unk>",
    "a <left>  b  <right>  c <both> <both>\n word sword word_ word. <think> é<think>é ünï <norm> x<norm>",
]
ADDED = [
    *(AddedToken(text, special=True, normalized=False) for text in ["<s>", "</s>", "<|im_start|>", "<|im_end|>"]),
    AddedToken("<left>", lstrip=True, normalized=False),
    AddedToken("<right>", rstrip=True, normalized=False),
    AddedToken("<both>", lstrip=True, rstrip=True, special=True, normalized=False),
    AddedToken("word", single_word=True, normalized=False),
    AddedToken("<think>", normalized=False),
    AddedToken("<think> é", normalized=False),
    AddedToken("ünï", normalized=True),
    AddedToken("<norm>", special=True, normalized=True),
]
WORDS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
SPACES = r"|\s*[\r\n]+|\s+(?!\S)|\s+"


def train(normalizer: Any, splitter: Any, decoder: Any, **options: Any) -> Any:
    byte_level = isinstance(decoder, decoders.ByteLevel)
    tokenizer = Tokenizer(models.BPE(unk_token=None if byte_level else "<unk>", **options))
    tokenizer.normalizer, tokenizer.pre_tokenizer, tokenizer.decoder = normalizer, splitter, decoder
    fallback = [f"<0x{byte:02X}>" for byte in range(256)] if options.get("byte_fallback") else []
    trainer = trainers.BpeTrainer(
        vocab_size=700 if byte_level or fallback else 400,
        special_tokens=["<unk>", *fallback],
        initial_alphabet=pre.ByteLevel.alphabet() if byte_level else [],
        max_token_length=8,
        show_progress=False,
    )
    tokenizer.train_from_iterator([*TEXTS[:4], TEXTS[6], TEXTS[7], "a" * 40, " " * 40], trainer)
    description = json.loads(tokenizer.to_str())
    del description["added_tokens"][1:]  # The fallback bytes are ordinary tokens.
    if options.get("ignore_merges"):
        del description["model"]["merges"][::3]  # Leaves words that no merge reaches.
    tokenizer = Tokenizer.from_str(json.dumps(description))
    tokenizer.add_tokens(ADDED)
    return tokenizer


def trained_tokenizers() -> dict[str, Any]:
    def split(*steps: Any) -> Any:
        return pre.Sequence([*steps, pre.ByteLevel(add_prefix_space=False, use_regex=False)])

    by_bytes = decoders.ByteLevel()
    words = pre.Split(Regex(WORDS + SPACES), "isolated")
    spaces = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    pieces = decoders.Sequence(
        [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
    )
    squeeze = normalizers.Sequence([normalizers.NFKC(), normalizers.Replace(Regex(" {2,}"), " ")])
    result = {
        "gpt2": train(None, pre.ByteLevel(add_prefix_space=True), by_bytes),
        "digits": train(None, pre.Sequence([pre.ByteLevel(add_prefix_space=False), pre.Digits()]), by_bytes),
        "llama3": train(None, split(words), by_bytes, ignore_merges=True),
        "qwen": train(normalizers.NFC(), split(words), by_bytes),
        "llama2": train(spaces, None, pieces, byte_fallback=True, fuse_unk=True),
        "mistral": train(None, pre.Metaspace(prepend_scheme="first", split=False), pieces, byte_fallback=True),
        "fused": train(squeeze, pre.Metaspace(), decoders.Metaspace(), fuse_unk=True),
        "unknown": train(None, pre.Metaspace(prepend_scheme="never"), decoders.Metaspace(prepend_scheme="never")),
        "inverted": train(None, split(pre.Split(Regex(r"\p{L}*"), "removed", invert=True)), by_bytes),
    }
    for behavior in ["removed", "merged_with_previous", "merged_with_next", "contiguous"]:
        result[behavior] = train(None, split(pre.Split(" ", behavior)), by_bytes)
    return result


def record(tokenizer: Any, folder: Path) -> dict[str, Any]:
    """Expected ids for the texts and for mixtures of their pieces, and expected text for those and for random ids."""
    chance = random.Random(1)
    whole = "".join(TEXTS)
    starts = [[chance.randrange(len(whole)) for _ in range(6)] for _ in range(100)]
    texts = TEXTS + ["".join(whole[at : at + chance.randint(1, 14)] for at in group) for group in starts]
    ids = [tokenizer.encode(text, add_special_tokens=False).ids for text in texts]
    size = tokenizer.get_vocab_size()
    noise = [[chance.randrange(min(size + 5, 800)) for _ in range(12)] for _ in range(100)] + [[size, size + 9]]
    # The library fails to skip a special token that the normalizer respells.
    respelled = tokenizer.token_to_id("<norm>")
    return {
        "folder": str(folder),
        "size": size,
        "end": tokenizer.token_to_id("<|im_end|>"),
        "encoded": list(zip(texts, ids)),
        "decoded": [(tokens, tokenizer.decode([t for t in tokens if t != respelled])) for tokens in ids + noise],
    }
