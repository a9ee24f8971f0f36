"""Speech in and out, on real models. $SPATE_SPEECH_DATA holds jfk.wav and voices."""

import base64
import io
import os
import shutil
import unittest
from pathlib import Path

import numpy as np
import soundfile
from browser import Browser
from harness import HubTest, events_of, main, openai, wait_for

KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
WHISPER = "openai/whisper-tiny"
DATA = Path(os.environ.get("SPATE_SPEECH_DATA", ""))


def wav(samples, **options):
    file = io.BytesIO()
    soundfile.write(file, samples, 16000, format="wav", **options)
    return "sound.wav", file.getvalue()


@unittest.skipIf(os.environ.get("HF_HUB_OFFLINE"), "HF_HUB_OFFLINE forbids downloading the real model")
@unittest.skipUnless(os.environ.get("SPATE_SPEECH_DATA"), "the shared folder is absent")
class Speech(HubTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.env = {**os.environ, "XDG_CONFIG_HOME": cls.env["XDG_CONFIG_HOME"]}
        assert cls.run_program(cls, "pull", KOKORO, WHISPER).returncode == 0
        cls.hub = cls.launch(cls.addClassCleanup, KOKORO, WHISPER, "--voices", DATA / "voices", "--max-upload=3MB")
        cls.audio = cls.hub.client().audio

    def test_what_it_says_it_hears_again(self):
        request = {
            "model": "tts-1",
            "input": "Good day 😀",
            "voice": "coral",
            "response_format": "flac",
            "stream_format": "sse",
        }
        *pieces, last = events_of(self.hub.send("/v1/audio/speech", request).getresponse())
        self.assertEqual(last["type"], "speech.audio.done")
        good, day = pieces[0]["words"]
        self.assertEqual([(good["word"], good["offset"]), (day["word"], day["offset"])], [("Good", 0), ("day", 5)])
        self.assertIn("😀", "".join(pieces[0]["warnings"]))

        sound = ("said.flac", b"".join(base64.b64decode(piece["audio"]) for piece in pieces))
        heard = self.audio.transcriptions.create(model="whisper-1", file=sound, response_format="verbose_json")
        self.assertEqual((heard.text.strip(".!").lower(), heard.language), ("good day", "en"))
        self.assertTrue(0 < good["start"] < good["end"] <= day["start"] < day["end"] < heard.duration)

        model = self.hub.ok("/hub/models")["models"]["text-to-speech"][0]
        self.assertGreater(model["memory"]["activations"], 0)
        steps = self.hub.ok("/hub/yield", {"bytes": 1 << 40})["steps"]
        self.assertEqual({step["model"] for step in steps if step["step"] == "unload"}, {KOKORO, WHISPER})

    def test_a_flac_tells_its_length(self):
        sound = self.audio.speech.create(
            model=KOKORO, input="a", voice={"id": "af_heart"}, speed=4, response_format="flac"
        )
        samples, rate = soundfile.read(io.BytesIO(sound.content))
        self.assertEqual((rate, len(samples) % 600, len(samples) > 0), (24000, 0, True))

    def test_silence_has_no_words_in_any_format(self):
        for form, expected in [("text", "\n"), ("srt", ""), ("vtt", "WEBVTT\n\n")]:
            self.assertEqual(
                self.audio.transcriptions.create(model=WHISPER, file=wav(np.zeros(640000)), response_format=form),
                expected,
            )
        self.assertEqual(self.audio.transcriptions.create(model=WHISPER, file=wav(np.zeros(100))).text, "")

    def test_what_cannot_be_done_is_refused_by_name(self):
        self.assertLessEqual({"af_heart", "am_michael", "bf_emma"}, set(self.hub.ok("/v1/audio/voices")["voices"]))
        say = (self.audio.speech.create, {"model": KOKORO, "input": "Hello", "voice": "alloy"})
        hear = (self.audio.transcriptions.create, {"model": WHISPER, "file": wav(np.zeros(100))})
        for (create, usual), name, value in [
            (say, "voice", str(DATA / "voices/af_heart.bin")),
            (say, "input", " "),
            (say, "speed", 5),
            (say, "response_format", "aac"),
            (say, "instructions", "Whisper it"),
            (say, "model", WHISPER),
            (hear, "file", ("cut.wav", wav(np.zeros(1000))[1][:500])),
            (hear, "file", wav(np.full(9, 1e12), subtype="FLOAT")),
            (hear, "language", "xx"),
            (hear, "temperature", 0.5),
            (hear, "model", KOKORO),
        ]:
            with self.subTest(name), self.assertRaises(openai.BadRequestError) as caught:
                create(**{**usual, name: value})
            self.assertEqual(caught.exception.param, name)
        with self.assertRaisesRegex(openai.APIStatusError, "413"):
            self.audio.transcriptions.create(model=WHISPER, file=("long.wav", bytes(3000001)))

    def test_the_page_speaks_and_transcribes(self):
        if not shutil.which("chromium"):
            self.skipTest("there is no Chromium")
        page = Browser("chromium", self.folder / "profile")
        self.addCleanup(page.close)
        page.send("Page.navigate", url=self.hub.url)
        wait_for(lambda: "bf_emma" in page.texts("#voice option"), "it lists the voices")
        page.enter("#speak-text", "A")
        wait_for(lambda: page.evaluate("document.querySelector('#sound').duration > 0.3"), "it has the sound", 200)
        (self.folder / "silence.wav").write_bytes(wav(np.zeros(16000))[1])
        chooser = page.send("Runtime.evaluate", expression="document.querySelector('#recording')")["result"]["objectId"]
        page.send("DOM.setFileInputFiles", files=[str(self.folder / "silence.wav")], objectId=chooser)
        wait_for(lambda: page.texts("#transcript") == ["No speech was heard."], "it has the transcript")

    def test_a_failure_at_the_command_line_leaves_the_file_as_it_was(self):
        file = self.folder / "kept.wav"
        file.write_text("before")
        done = self.run_program("speak", KOKORO, "", "-o", file, "--voices", DATA / "voices")
        self.assertEqual((done.returncode, file.read_text(), list(self.folder.glob(".spate-*"))), (1, "before", []))
        self.assertIn("is not WAV", self.run_program("transcribe", WHISPER, file).stderr)


main()
