"""The benchmark of speech takes the hub's transcripts, and no others. Usage: speech_checks.py SPATE_HUB"""

import json
import sys
import tempfile
import unittest
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

from tools.bench.speech import listening
from tools.bench.speech.work import Wrong, serve

torch.set_grad_enabled(False)
torch.manual_seed(1)
for model in (listening.whisper, listening.parakeet):
    with tempfile.TemporaryDirectory() as folder:
        work = next(model(Path(folder), small=True))
        with serve(Path(sys.argv[1]), work.model, ["--backend=vulkan"]) as hub:
            answer = work.ours(hub)
        print(work.name, work.check(answer))
        words = json.loads(answer)["text"].split()
        for others in (words[::-1], words[: len(words) // 2]):
            with unittest.TestCase().assertRaises(Wrong):
                work.check(json.dumps({"text": " ".join(others)}).encode())
