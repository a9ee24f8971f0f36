"""Checks that take many minutes without a GPU, and run only with $SPATE_LONG_TESTS."""

import json
import os
import re
import unittest
from pathlib import Path

import numpy as np
import soundfile
from harness import HubTest, main

KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
WHISPER = "openai/whisper-tiny"
PARAKEET = "nvidia/parakeet-ctc-0.6b"
DATA = Path(os.environ.get("SPATE_SPEECH_DATA", ""))
SENTENCES = """The kettle is boiling. Where did you park? Thick fog hid the bridge. She judges cheese.
Turn left, then stop! It costs $5. We met in 1984. Dr. Lee is away. I don't believe you. Zebras graze at dawn.
Pack the blue jug. Is it half past nine? The third floor is closed. Measure twice. Owls hunt quietly.
He bought 12 eggs. Thanks for calling. Yesterday was humid. Open the window, please. Music fills the room."""


def words_of(text):
    return re.findall(r"[\w$']+", text.lower())


def word_errors(expected, heard):
    row = list(range(len(heard) + 1))
    for count, word in enumerate(expected, 1):
        before, row = row, [count]
        for at, other in enumerate(heard):
            row.append(min(row[-1] + 1, before[at + 1] + 1, before[at] + (word != other)))
    return row[-1]


@unittest.skipUnless(os.environ.get("SPATE_LONG_TESTS"), "SPATE_LONG_TESTS isn't set")
@unittest.skipUnless(os.environ.get("SPATE_SPEECH_DATA"), "the shared folder is absent")
class LongSpeech(HubTest):
    def succeed(self, *arguments):
        self.env = os.environ
        done = self.run_program(*arguments, seconds=1500)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def test_no_word_is_lost_or_doubled_at_a_cut(self):
        speech, rate = soundfile.read(DATA / "jfk.wav")
        # Whisper skips a sentence that it has just heard, so no clip holds more than two.
        soundfile.write(self.folder / "long.flac", np.tile(np.append(speech, np.zeros(3 * rate)), 5), rate)
        # The tiny model mishears the start of one, in transformers too.
        models = ["openai/whisper-base", PARAKEET]
        once = (
            "and so my fellow americans ask not what your country can do for you ask what you can do for your country"
        )
        for model in models:
            heard = json.loads(self.succeed("transcribe", model, self.folder / "long.flac", "--format=json").stdout)
            self.assertEqual(words_of(heard["text"]), once.split() * 5, model)

    def test_parakeet_hears_what_transformers_does(self):
        import torch
        import transformers

        processor = transformers.AutoProcessor.from_pretrained(PARAKEET)
        model = transformers.AutoModelForCTC.from_pretrained(PARAKEET, dtype=torch.float32)
        speech, rate = soundfile.read(DATA / "jfk.wav", dtype="float32")
        noisy = speech[rate : 7 * rate] + np.random.default_rng(1).normal(0, 0.03, 6 * rate).astype(np.float32)
        for samples in (speech, noisy):
            soundfile.write(self.folder / "clip.wav", samples, rate, "FLOAT")
            (expected,) = processor.batch_decode(model.generate(**processor([samples], sampling_rate=rate)))
            self.assertIn("ask", expected)
            for precision in ("f32", "f16"):
                done = self.succeed("transcribe", PARAKEET, self.folder / "clip.wav", f"--precision={precision}")
                self.assertEqual(done.stdout.strip(), expected, precision)

    def test_whisper_understands_us_as_well_as_onnx_runtime(self):
        import librosa
        import onnxruntime
        import transformers

        folder = Path(self.succeed("pull", KOKORO).stdout.strip())
        ids = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
        voice = DATA / "voices/af_heart.bin"
        styles = np.fromfile(voice, np.float32).reshape(-1, 1, 256)
        session = onnxruntime.InferenceSession(folder / "onnx/model.onnx")
        whisper = transformers.pipeline("automatic-speech-recognition", WHISPER)

        def errors(sentence, samples):
            heard = whisper(
                librosa.resample(samples, orig_sr=24000, target_sr=16000),
                generate_kwargs={"language": "en", "num_beams": 1},
            )
            return word_errors(words_of(sentence), words_of(heard["text"]))

        sentences = re.split(r"(?<=[.?!])(?<!Dr\.)\s", SENTENCES)
        self.assertEqual(len(sentences), 20)
        done = self.succeed(
            "speak", KOKORO, "\n".join(sentences), "--voice", voice, "-o", self.folder / "all.wav", "--verbose"
        )
        ours, _ = soundfile.read(self.folder / "all.wav", dtype="float32")
        counts = np.zeros(2, int)
        for sentence, phonemes in zip(sentences, re.findall(r"^phonemes: (.*)", done.stderr, re.M), strict=True):
            inputs = {"input_ids": [[0, *(ids[one] for one in phonemes), 0]], "style": styles[len(phonemes) - 1]}
            theirs = session.run(None, {**inputs, "speed": np.ones(1, np.float32)})[0].ravel()
            own, ours = np.split(ours, [len(theirs)])
            counts += errors(sentence, own), errors(sentence, theirs)
        print(f"wrong words of {len(words_of(SENTENCES))}: ours {counts[0]}, ONNX Runtime's {counts[1]}")
        self.assertEqual(len(ours), 0)
        self.assertLessEqual(counts[0], counts[1])


main()
