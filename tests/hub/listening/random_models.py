"""Small speech-to-text models with random weights, saved as transformers saves the real ones."""

import sys
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers

sys.path.insert(0, str(Path(__file__).parents[3]))
from tools.bench.speech.random_weights import randomize, standardize

LANGUAGES = ["en", "de", "fr", "haw"]


def save(model: Any, folder: Path, stored: torch.dtype) -> Any:
    model.to(stored).save_pretrained(folder)
    return type(model).from_pretrained(folder, dtype=torch.float32, attn_implementation="eager").eval()


def whisper(folder: Path, *, multilingual: bool, width: int, mels: int, stored: torch.dtype) -> tuple[Any, Any, Any]:
    """The model, its feature extractor and its tokenizer."""
    text = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet()) + [f"Ġw{i}" for i in range(100)]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({piece: i for i, piece in enumerate(text)}, []))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    names = ["endoftext", "startoftranscript", *LANGUAGES, "translate", "transcribe", "startoflm", "startofprev"]
    names += ["nospeech", "notimestamps"]
    tokenizer.add_special_tokens([f"<|{name}|>" for name in names])
    tokenizer.add_tokens([f"<|{i * 0.02:.2f}|>" for i in range(1501)])
    ids = {name: tokenizer.token_to_id(f"<|{name}|>") for name in names}
    common = {"decoder_start_token_id": ids["startoftranscript"]} | dict.fromkeys(
        ["bos_token_id", "eos_token_id", "pad_token_id"], ids["endoftext"]
    )

    model = transformers.WhisperForConditionalGeneration(
        transformers.WhisperConfig(
            vocab_size=tokenizer.get_vocab_size(),
            num_mel_bins=mels,
            d_model=width,
            encoder_layers=2 if multilingual else 1,
            decoder_layers=2,
            # The multilingual one takes the kernels that real models take on a CPU.
            encoder_attention_heads=1 if multilingual else 2,
            decoder_attention_heads=2,
            encoder_ffn_dim=1028 if multilingual else 72,
            decoder_ffn_dim=200,
            max_target_positions=56,
            tie_word_embeddings=not multilingual,
            begin_suppress_tokens=None,
            **common,
        )
    )
    randomize(model)
    heard, said = torch.randn(1, mels, 3000) * 0.3, torch.randint(256, len(text), (1, 56))
    standardize(model.model.decoder.layer_norm, lambda: model(heard, decoder_input_ids=said), 1)
    # Words then stand against all the times together about as often as not.
    model.proj_out.weight[: len(text) + 1] *= 3.6
    languages = {
        "lang_to_id": {f"<|{code}|>": ids[code] for code in LANGUAGES},
        "task_to_id": {task: ids[task] for task in ["translate", "transcribe"]},
    }
    model.generation_config = transformers.GenerationConfig(
        max_length=56,
        is_multilingual=multilingual,
        no_timestamps_token_id=ids["notimestamps"],
        prev_sot_token_id=ids["startofprev"],
        max_initial_timestamp_index=50,
        suppress_tokens=list(range(256)),
        begin_suppress_tokens=[*range(256, 340), ids["endoftext"]],
        **common,
        **(languages if multilingual else {}),
    )
    model = save(model, folder, stored)
    tokenizer.save(str(folder / "tokenizer.json"))
    extractor = transformers.WhisperFeatureExtractor(feature_size=mels)
    extractor.save_pretrained(folder)
    return model, extractor, tokenizer


def parakeet(folder: Path, stored: torch.dtype, features: dict[str, Any], **settings: Any) -> tuple[Any, Any]:
    """The model and its processor."""
    pieces = ["<unk>", "▁", *"abcdefghijklmnopqrstuvwxyz'é", *(f"▁w{i}" for i in range(20))]
    backend = tokenizers.Tokenizer(tokenizers.models.BPE({p: i for i, p in enumerate(pieces)}, [], unk_token="<unk>"))
    # The real tokenizer has this normalizer too, which only encoding needs.
    backend.normalizer = tokenizers.normalizers.Strip(left=False, right=True)
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    backend.decoder = tokenizers.decoders.Metaspace()
    tokenizer = transformers.ParakeetTokenizer(tokenizer_object=backend, unk_token="<unk>", pad_token="<pad>")
    encoder = {"num_hidden_layers": 2, "intermediate_size": 72, "subsampling_conv_channels": 8} | settings
    model = transformers.ParakeetForCTC(
        transformers.ParakeetCTCConfig(vocab_size=len(pieces) + 1, pad_token_id=len(pieces), encoder_config=encoder)
    )
    randomize(model)
    heard = torch.randn(1, 400, model.config.encoder_config.num_mel_bins)
    standardize(model.encoder.subsampling.linear, lambda: model(heard), 1 / model.encoder.input_scale)
    standardize(model.ctc_head, lambda: model(heard), 1)
    model.ctc_head.bias[-1] += 2
    processor = transformers.ParakeetProcessor(transformers.ParakeetFeatureExtractor(**features), tokenizer)
    processor.save_pretrained(folder)
    return save(model, folder, stored), processor
