"""Pictures of text, drawn with the font that Pillow carries."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

SENTENCES = [
    "The river rose four feet overnight,",
    "and by 6:45 the ferry had stopped.",
    "Invoice #2027-0114: $1,280.50 (paid)",
    "Write to office@example.org",
    "SPATE WARNING - KEEP BACK",
    "Quick zebras vex the jolly dwarf",
]


def drawn(size, lines, ink="black", paper="white"):
    """Each line is (text, centre, size of the font, angle)."""
    picture = Image.new("RGB", size, paper)
    for text, centre, height, angle in lines:
        mask = Image.new("L", (2 * max(size),) * 2)
        ImageDraw.Draw(mask).text((max(size),) * 2, text, 255, ImageFont.load_default(height), anchor="mm")
        picture.paste(ink, (centre[0] - max(size), centre[1] - max(size)), mask.rotate(angle, Image.BICUBIC))
    return picture


def page():
    lines = [("River report", (200, 60), 44, 0), ("Page 7", (680, 66), 20, 0)]
    return drawn((760, 740), lines + [(text, (330, 170 + 36 * i), 24, 0) for i, text in enumerate(SENTENCES[:4])])


def rotated():
    lines = [("Uphill <b>all</b> day", (220, 130), 34, 20), ("Down we go", (540, 250), 34, -35)]
    lines += [("Falling", (70, 480), 34, -90), ("Rising", (680, 540), 34, 90), ("Upside down", (370, 640), 34, 180)]
    return drawn((740, 740), lines, ink="navy", paper="wheat")


def wide():
    return drawn((2600, 70), [("Far left", (200, 35), 44, 0), ("and far right", (2300, 35), 44, 0)])


def tiny():
    return drawn((36, 28), [("Hi 5", (18, 14), 11, 0)])


def blank():
    return Image.linear_gradient("L").resize((300, 300)).convert("RGB")


def full_page():
    lines = [
        (" ".join((SENTENCES * 2)[i % 6 : i % 6 + 1 + i % 3]), (620, 80 + 31 * i), 17 + i % 4, 0) for i in range(30)
    ]
    return drawn((1240, 1100), lines)


def small_print():
    """Here a box that is off by a pixel has an IoU under 0.9."""
    lines = [(SENTENCES[i % 6][: 12 + i], (200 + 400 * (i % 2), 30 + 36 * (i // 2)), 11 + i % 3, 0) for i in range(40)]
    return drawn((800, 768), lines)


def dark_screen():
    lines = [(text, (240 + 420 * (i % 2), 40 + 50 * i), 14, 0) for i, text in enumerate(SENTENCES)]
    return drawn((900, 400), lines, ink="lightgreen", paper="#202428")


def photo():
    """Large, askew, blurred and noisy."""
    lines = [(text, (1300, 300 + 250 * i), 90, 4 + i) for i, text in enumerate(SENTENCES)]
    blurred = np.asarray(drawn((2600, 1900), lines, "#403020", "#c8c0b0").filter(ImageFilter.GaussianBlur(2)))
    return Image.fromarray((blurred + np.random.default_rng(1).normal(0, 8, blurred.shape)).clip(0, 255).astype("u1"))


def fan():
    return drawn(
        (1000, 800),
        [(f"Angle {a}", (130 + i % 4 * 245, 130 + i // 4 * 260), 30, a) for i, a in enumerate(range(-55, 65, 10))],
    )


def banner():
    return drawn((1900, 28), [(" ".join(SENTENCES[:4]), (950, 14), 22, 0)])


def tall():
    return drawn((300, 1500), [(word, (150, 100 + 250 * i), 36, 0) for i, word in enumerate(SENTENCES[0].split())])


def dot():
    return Image.new("RGB", (1, 1), "white")


def bar():
    picture = Image.new("RGB", (200, 200), "white")
    picture.paste("black", (40, 90, 160, 110))
    return picture
