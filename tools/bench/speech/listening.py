"""Whisper and Parakeet, from samples to text, beside transformers in f16."""

from __future__ import annotations

import difflib
import io
import json
import wave
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers
import torch
import transformers

from .features import parakeet_features
from .random_weights import randomize, standardize
from .work import PEER_DEVICE, Hub, Work, Wrong

RATE = 16000
SHORT_GOALS = {"cuda": 3.0, "vulkan": 2.0}
PEER_DTYPE = torch.float16 if PEER_DEVICE == "cuda" else torch.float32
SAID_TOKENS = 28  # About those of 11 s of speech.
# Random logits have a deviation of 1, and many near ties, which f16 may settle the other way.
NEAR_TIE = 0.05
LEAST_AGREEMENT = 0.95


def _clip(seconds: int) -> Any:
    """Chords that change as syllables do. It has 150 ms of silence at each end, so copies are cut where they meet."""
    random = np.random.default_rng(seconds)
    times = np.arange(RATE // 10) / RATE
    chords = np.sin(2 * np.pi * random.uniform(100, 7000, (10 * seconds, 12, 1)) * times).mean(1)
    chords += random.normal(0, 0.01, chords.shape)
    samples = (chords * random.uniform(0.1, 0.8, (len(chords), 1))).ravel()
    samples[:2401] = samples[-2401:] = 0
    return (samples * 32768).astype(np.int16)


def _floats(samples: Any) -> Any:
    return samples.astype(np.float32) / 32768


def _request(samples: Any) -> Callable[[Hub], bytes]:
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes(samples.tobytes())
    mark = b"--a-boundary-that-no-sound-holds"
    fields = {b'"model"': b"m", b'"file"; filename="a.wav"': file.getvalue()}
    parts = [
        b"%s\r\nContent-Disposition: form-data; name=%s\r\n\r\n%s\r\n" % (mark, *field) for field in fields.items()
    ]
    body = b"".join([*parts, mark, b"--\r\n"])
    return lambda hub: hub.post("/v1/audio/transcriptions", body, f"multipart/form-data; boundary={mark[2:].decode()}")


def _tokens_in(answer: bytes) -> list[int]:
    """Each word is its own token's number."""
    return [int(word) for word in json.loads(answer)["text"].split()]


def _save(model: Any, folder: Path) -> tuple[Any, Any]:
    """Gives it again in f32, as the reference, and as the peer."""
    model.half().save_pretrained(folder)
    exact, peer = (
        type(model).from_pretrained(folder, dtype=one).to(PEER_DEVICE) for one in (torch.float32, PEER_DTYPE)
    )
    return exact, peer


def _random_whisper(folder: Path, small: bool) -> Any:
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    pieces = alphabet + [f"Ġ{i}" for i in range(len(alphabet), 1000 if small else 50357)]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({piece: i for i, piece in enumerate(pieces)}, []))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    names = ["endoftext", "startoftranscript", "en", "transcribe", "startofprev", "nospeech", "notimestamps"]
    tokenizer.add_special_tokens([f"<|{name}|>" for name in names])
    tokenizer.add_tokens([f"<|{i * 0.02:.2f}|>" for i in range(1501)])
    tokenizer.save(str(folder / "tokenizer.json"))
    end, start, english, transcribe, _, _, untimed = range(len(pieces), len(pieces) + len(names))
    common = {"decoder_start_token_id": start, "bos_token_id": end, "eos_token_id": end, "pad_token_id": end}

    width, layers = (64, 1) if small else (768, 12)
    stack = {"layers": layers, "attention_heads": width // 64, "ffn_dim": 4 * width}
    config = transformers.WhisperConfig(
        vocab_size=tokenizer.get_vocab_size(),
        d_model=width,
        max_target_positions=SAID_TOKENS + 4,
        tie_word_embeddings=False,
        begin_suppress_tokens=None,
        **{f"{side}_{key}": value for side in ("encoder", "decoder") for key, value in stack.items()},
        **common,
    )
    model = transformers.WhisperForConditionalGeneration(config)
    randomize(model)
    heard, said = 0.3 * torch.randn(1, 80, 3000), torch.randint(end, (1, SAID_TOKENS))
    standardize(model.model.decoder.layer_norm, lambda: model(heard, decoder_input_ids=said), 1)
    # Only words are ever likeliest, so each side says as many as the decoder has positions for.
    model.proj_out.weight[: len(alphabet)] = model.proj_out.weight[end:] = 0
    model.generation_config = transformers.GenerationConfig(
        max_length=SAID_TOKENS + 4,
        is_multilingual=True,
        no_timestamps_token_id=untimed,
        lang_to_id={"<|en|>": english},
        task_to_id={"transcribe": transcribe},
        **common,
    )
    return model


def whisper(folder: Path, small: bool) -> Iterator[Work]:
    exact, peer = _save(_random_whisper(folder, small), folder)
    extractor = transformers.WhisperFeatureExtractor()
    extractor.save_pretrained(folder)
    samples = _clip(11)
    settings = exact.generation_config
    opening = [settings.decoder_start_token_id, settings.lang_to_id["<|en|>"], settings.task_to_id["transcribe"]]
    opening.append(settings.no_timestamps_token_id)

    def features() -> Any:
        made = extractor(_floats(samples), sampling_rate=RATE, return_tensors="pt", device=PEER_DEVICE)
        return made.input_features.to(PEER_DEVICE)

    def generate() -> Any:
        return peer.generate(features().to(PEER_DTYPE), language="en", task="transcribe")[0].tolist()

    def check(answer: bytes) -> str:
        said = _tokens_in(answer)
        if not len(said) == len(generate()) == SAID_TOKENS:
            raise Wrong(f"it says {len(said)} tokens, and the peer {len(generate())}")
        tokens = torch.tensor([opening + said], device=PEER_DEVICE)
        logits = exact(features(), decoder_input_ids=tokens[:, :-1]).logits[0, len(opening) - 1 :]
        behind = float((logits.amax(1) - logits[range(len(said)), said]).max())
        verdict = f"no token's logit is over {behind:.3f} behind the best in f32"
        if not behind < NEAR_TIE:
            raise Wrong(verdict)
        return verdict

    name = f"Whisper {'in miniature' if small else 'small'}, 11 s"
    yield Work(name, folder, SHORT_GOALS, _request(samples), check, {"transformers": generate})


def _random_parakeet(folder: Path, small: bool) -> Any:
    miniature = {"hidden_size": 64, "num_hidden_layers": 1, "intermediate_size": 64, "subsampling_conv_channels": 8}
    model = transformers.ParakeetForCTC(transformers.ParakeetCTCConfig(encoder_config=miniature if small else {}))
    randomize(model)
    # At full strength, so many layers of attention would make all frames alike.
    for layer in model.encoder.layers:
        for last in (layer.self_attn.o_proj, layer.conv.pointwise_conv2):
            last.weight *= 0.2
    heard = parakeet_features(torch.tensor(_floats(_clip(10)))[None])
    standardize(model.encoder.subsampling.linear, lambda: model(heard), 1 / model.encoder.input_scale)
    standardize(model.ctc_head, lambda: model(heard), 1)
    model.ctc_head.bias[model.config.pad_token_id] += 3  # About half the frames are then blank.

    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({f"▁{i}": i for i in range(model.config.vocab_size)}, []))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.decoder = tokenizers.decoders.Metaspace()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "preprocessor_config.json").write_text("{}")
    return model


def parakeet(folder: Path, small: bool) -> Iterator[Work]:
    exact, peer = _save(_random_parakeet(folder, small), folder)

    def hear(model: Any, clips: Any, batch: int) -> list[list[int]]:
        heard = []
        for some in clips.split(batch):
            features = parakeet_features(some.to(PEER_DEVICE)).to(model.dtype)
            for frames in model(features).logits.argmax(-1).cpu():
                tokens = frames.unique_consecutive()
                heard.append(tokens[tokens != model.config.pad_token_id].tolist())
        return heard

    def work(name: str, seconds: int, copies: int, goals: dict[str, float]) -> Work:
        clip = _clip(seconds)
        clips = torch.tensor(_floats(clip)).repeat(copies, 1)
        expected = hear(exact, clips[:1], 1)[0]

        def check(answer: bytes) -> str:
            parts = np.array_split(_tokens_in(answer), copies)
            share = min(difflib.SequenceMatcher(None, expected, list(part), autojunk=False).ratio() for part in parts)
            verdict = f"{share:.1%} of a clip's {len(expected)} tokens are those of f32"
            if len(expected) < seconds or share < LEAST_AGREEMENT:
                raise Wrong(verdict)
            return verdict

        batches = sorted({min(batch, copies) for batch in (8, 16, 32, 64, 128)})
        peers: dict[str, Callable[[], Any]] = {
            f"transformers, in batches of {batch}": partial(hear, peer, clips, batch) for batch in batches
        }
        name = f"Parakeet {'in miniature' if small else '0.6B'}, {name}"
        return Work(name, folder, goals, _request(np.tile(clip, copies)), check, peers, upload_apart=copies > 1)

    yield work("11 s", 11, 1, SHORT_GOALS)
    yield work("58 s" if small else "an hour", 29, 2 if small else 124, {"cuda": 1.2, "vulkan": 0.8})
