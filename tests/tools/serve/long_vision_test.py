"""Checks of SmolVLM that take minutes without a GPU, and run only with $SPATE_LONG_TESTS."""

import os
import unittest

from harness import main
from real_vision import RealVision, drawing


@unittest.skipUnless(
    os.environ.get("SPATE_LONG_TESTS"), "SmolVLM on many tiles takes minutes; SPATE_LONG_TESTS runs it"
)
class ManyTiles(RealVision):
    def test_a_picture_in_tiles(self):
        self.check([(drawing("red", "HELLO", (600, 260)), "Describe this picture.", "red")], 24, False, "f32")

    def test_several_pictures_over_several_turns_in_f16(self):
        turns = [(drawing("red", "HELLO", (560, 260)), "What is written here?", "hello")]
        turns.append((drawing("blue", "WATER", (560, 400)), "What is written in this one?", "water"))
        turns.append((None, "What shape is beside that word?", "circle"))
        self.check(turns, 12, True, "f16")


main()
