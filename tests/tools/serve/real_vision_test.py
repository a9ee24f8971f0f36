"""One tile and a few tokens of SmolVLM."""

from harness import main
from real_vision import RealVision, drawing


class OneTile(RealVision):
    def test_one_tile(self):
        self.check([(drawing("red", "HELLO", (560, 260)), "What is written here?", "hello")], 6, True, "f32")


main()
