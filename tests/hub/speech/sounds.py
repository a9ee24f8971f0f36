"""Writes half a second of 440 Hz at half of full scale in many forms, and prints their names: sounds.py FOLDER."""

import sys
import wave
from pathlib import Path

import numpy as np
import soundfile

FORMS = [
    ("wav", "PCM_U8", 8000, 1),
    ("wav", "PCM_24", 44100, 2),
    ("wav", "DOUBLE", 192000, 1),
    ("wav", "ULAW", 8000, 1),
    ("wavex", "FLOAT", 48000, 6),
    ("flac", "PCM_24", 96000, 2),
    ("mp3", "MPEG_LAYER_III", 44100, 2),
    ("ogg", "VORBIS", 22050, 2),
    ("ogg", "OPUS", 48000, 1),
]
folder = Path(sys.argv[1])


def tone(rate, channels):
    """The channels differ, and their mean is the tone."""
    gains = np.linspace(0.6, 1.4, channels) if channels > 1 else [1]
    return np.outer(0.5 * np.sin(2 * np.pi * 440 * np.arange(rate // 2) / rate), gains)


for kind, subtype, rate, channels in FORMS:
    soundfile.write(folder / f"{subtype}.{kind}", tone(rate, channels), rate, subtype, format=kind)
    print(f"{subtype}.{kind}")
soundfile.write(folder / "inverted.wav", tone(16000, 1) * [1, -1], 16000)
print("inverted.wav")
with wave.open(str(folder / "plain.wav"), "wb") as plain:
    plain.setparams((1, 2, 16000, 0, "NONE", ""))
    plain.writeframes((tone(16000, 1) * 32767).astype("<i2").tobytes())
print("plain.wav")
