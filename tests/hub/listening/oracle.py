"""Fills a folder with small random models, and with what transformers makes of some clips on them and on whisper-tiny.

Usage: oracle.py FOLDER [SPEECH.wav]. Each model's folder gets expected.json and reference/model.safetensors.
"""

import itertools
import json
import os
import sys
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import random_models
import safetensors.numpy
import scipy.io.wavfile
import tokenizers
import torch
import transformers

RATE = 16000
LONG = bool(os.environ.get("SPATE_LONG_TESTS"))


def warble(samples: int) -> Any:
    """Gliding tones in bursts, so that the features differ along both axes.

    The noise keeps the quietest bins well above the rounding of an f32 transform, the reference's included.
    """
    time = np.arange(samples) / RATE
    sound = np.random.normal(0, 0.02, samples)
    for pitch, rate in zip(np.random.uniform(150, 5000, 8), np.random.uniform(0.3, 4, 8), strict=True):
        glide = 0.03 * pitch / rate * np.sin(2 * np.pi * rate * time)
        sound += 0.1 * np.sin(2 * np.pi * pitch * time + glide) * np.sin(np.pi * rate * time) ** 4
    return sound.astype(np.float32)


def write(folder: Path, clips: list[Any], tensors: dict[str, Any], expected: dict[str, Any]) -> None:
    (folder / "reference").mkdir(parents=True)
    tensors = tensors | {f"clip{i}": clip for i, clip in enumerate(clips)}
    arrays = {name: np.ascontiguousarray(tensor, dtype=np.float32) for name, tensor in tensors.items()}
    safetensors.numpy.save_file(arrays, folder / "reference/model.safetensors")
    (folder / "expected.json").write_text(json.dumps(expected))


def hear(model: Any, extractor: Any, tokenizer: Any, clip: Any, case: dict[str, Any]) -> dict[str, Any]:
    """What greedy decoding makes of one clip."""
    config = model.generation_config
    inputs = extractor(clip, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True)
    encoded = model.model.encoder(inputs.input_features)
    prompt = []
    if "prompt" in case:
        prompt = [config.prev_sot_token_id, *tokenizer.encode(" " + case["prompt"], add_special_tokens=False).ids]
    opening = torch.tensor([[*prompt, config.decoder_start_token_id]])
    odds = model(encoder_outputs=encoded, decoder_input_ids=opening).logits[0, -1].softmax(-1)
    heard = {"language": "en", "no_speech": odds[config.no_timestamps_token_id - 1].item()}

    options = {"prompt_ids": torch.tensor(prompt)} if prompt else {}
    if config.is_multilingual:
        found = model.detect_language(encoder_outputs=encoded).item()
        heard["language"] = case.get("language", tokenizer.id_to_token(found)[2:-2])
        options |= {"language": heard["language"], "task": "transcribe"}

    def text_of(tokens: Any) -> Any:
        return tokenizer.decode([token for token in tokens.tolist() if token < config.eos_token_id])

    segments: list[tuple[str, float, float]] = []
    if case.get("timestamps"):
        made = model.generate(**inputs, **options, return_timestamps=True, return_segments=True)
        # The times come from the tokens, since transformers stretches a window's only segment to the window's start.
        for _, window in itertools.groupby(made["segments"][0], lambda segment: id(segment["result"])):
            offset = segments[-1][2] if segments else 0
            for tokens in (segment["tokens"] for segment in window):
                steps = tokens[tokens > config.no_timestamps_token_id] - config.no_timestamps_token_id - 1
                start, end, *_ = [offset + 0.02 * step for step in steps.tolist()] + [len(clip) / RATE]
                segments.append((text_of(tokens), start, end))
    else:
        made = model.generate(
            **inputs, **options, force_unique_generate_call=True, return_dict_in_generate=True, output_scores=True
        )
        tokens = made.sequences[0, -len(made.scores) :]
        chosen = torch.cat(made.scores).log_softmax(-1)[range(len(tokens)), tokens]
        heard["log_probability"] = chosen.mean().item()
        segments = [(text_of(tokens), 0, len(clip) / RATE)]
    return heard | {"segments": [segment for segment in segments if segment[0].strip()]}


def transcribe(parts: tuple[Any, Any, Any], clips: list[Any], cases: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [case | {"heard": [hear(*parts, clips[i], case) for i in case["clips"]]} for case in cases]


def random_whisper(folder: Path, **settings: Any) -> None:
    parts = random_models.whisper(folder, **settings)
    model, extractor, _ = parts
    clips = [warble(30 * RATE), warble(3 * RATE + 77)]
    features = extractor(clips, sampling_rate=RATE, return_tensors="pt").input_features
    tokens = torch.randint(model.config.vocab_size, (len(clips), 40))
    logits = model(features, decoder_input_ids=tokens).logits
    cases: list[dict[str, Any]] = [
        {"clips": [0, 1]},
        {"clips": [1, 0], "timestamps": True, "prompt": "Say: é"},
        {"clips": [0], "timestamps": True, "language": "haw" if settings["multilingual"] else "en"},
    ]
    if not (LONG or settings["multilingual"]):
        cases = [{"clips": [1]}]
    expected = {"tokens": tokens.tolist(), "cases": transcribe(parts, clips, cases)}
    write(folder, clips, {"features": features.transpose(1, 2), "logits": logits}, expected)


def random_parakeet(
    folder: Path, speech: list[Any], stored: torch.dtype, features: dict[str, Any], **settings: Any
) -> None:
    model, processor = random_models.parakeet(folder, stored, features, **settings)
    # The first fills a bucket as far as any clip may; the lengths halve to odd counts and to even ones.
    clips = [warble(samples) for samples in [60 * 1280 + 159, 133 * 160 + 5, 2800, 30 * RATE]] + speech
    tensors, texts = {}, []
    for i, clip in enumerate(clips):
        inputs = processor(clip, sampling_rate=RATE, return_tensors="pt")
        # Even a lone clip gets a frame of padding, of which eager attention can make NaNs.
        own = inputs.input_features[:, : inputs.attention_mask.sum()]
        logits = model(own).logits[0]
        tensors |= {f"features{i}": own[0], f"logits{i}": logits}
        texts.append(processor.tokenizer.decode(logits.argmax(-1).tolist(), skip_special_tokens=True))
    write(folder, clips, tensors, {"texts": texts})


def real_whisper(folder: Path, speech: Any) -> None:
    try:
        source = huggingface_hub.snapshot_download("openai/whisper-tiny", allow_patterns=["*.json", "*.safetensors"])
    except (OSError, huggingface_hub.errors.HfHubHTTPError) as error:
        write(folder, [], {}, {"absent": f"openai/whisper-tiny can't be downloaded: {error}"})
        return
    parts = (
        transformers.WhisperForConditionalGeneration.from_pretrained(source).eval(),
        transformers.WhisperFeatureExtractor.from_pretrained(source),
        tokenizers.Tokenizer.from_file(f"{source}/tokenizer.json"),
    )
    clips = [speech, speech[3 * RATE : 8 * RATE], np.tile(speech, 3)[: 30 * RATE], np.zeros(2 * RATE, np.float32)]
    cases: list[dict[str, Any]] = [{"clips": [0]}]
    if LONG:
        cases += [
            {"clips": [0, 1, 2], "timestamps": True},
            {"clips": [1, 3], "prompt": "A speech by John F. Kennedy, in 1961."},
            {"clips": [1], "language": "de"},
        ]
    write(folder, clips, {}, {"source": source, "cases": transcribe(parts, clips, cases)})


def main() -> None:
    folder = Path(sys.argv[1])
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    np.random.seed(0)
    transformers.logging.disable_progress_bar()
    speech = [scipy.io.wavfile.read(file)[1] / np.float32(32768) for file in sys.argv[2:]]
    random_whisper(folder / "whisper", multilingual=True, width=64, mels=80, stored=torch.float32)
    random_parakeet(folder / "parakeet", speech, torch.float32, {}, hidden_size=48, num_attention_heads=2)
    random_parakeet(
        folder / "parakeet_bare",
        [],
        torch.bfloat16,
        {"feature_size": 128, "preemphasis": None, "win_length": 320},
        hidden_size=128,
        num_attention_heads=1,
        num_hidden_layers=1,
        num_mel_bins=128,
        subsampling_factor=4,
        conv_kernel_size=15,
        attention_bias=False,
        convolution_bias=False,
        scale_input=False,
    )
    random_whisper(folder / "whisper_en", multilingual=False, width=48, mels=128, stored=torch.float16)
    if speech:
        real_whisper(folder / "whisper_tiny", speech[0])


main()
