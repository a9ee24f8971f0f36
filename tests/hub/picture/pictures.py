"""Writes pictures into a folder and prints their names. Beside each, NAME.ppm is what Pillow sees in it."""

import struct
import sys
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

folder = Path(sys.argv[1])
noise = np.random.default_rng(1).integers(0, 256, (23, 37, 4), dtype=np.uint8)
clear = Image.fromarray(noise)
solid = clear.convert("RGB")


def expect(name, seen=None):
    if seen is None:
        seen = ImageOps.exif_transpose(Image.open(folder / name)).convert("RGBA")
        seen = Image.alpha_composite(Image.new("RGBA", seen.size, "white"), seen)
    seen.convert("RGB").save(folder / f"{name}.ppm")
    print(name)


def save(name, picture, **options):
    picture.save(folder / name, **options)
    expect(name)


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def write_png(name, pixels, colour, interlaced=False, after=b""):
    """Of the forms that Pillow doesn't write."""
    height, width = pixels.shape[:2]
    adam7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
    passes = [pixels[y::down, x::across] for y, x, down, across in adam7] if interlaced else [pixels]
    rows = b"".join(b"\0" + row.tobytes() for part in passes for row in part)
    header = struct.pack(">IIBBBBB", width, height, 8 * pixels.itemsize, colour, 0, 0, interlaced)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + after + chunk(b"IEND", b"")
    (folder / name).write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


def exif(orientation, endian=">"):
    block = Image.Exif()
    block.endian = endian
    block[0x10F] = "a camera"
    block[0x112] = orientation
    return block.tobytes()


for mode in ("RGB", "RGBA", "L", "LA", "1"):
    save(f"{mode}.png", clear.convert(mode))
save("palette.png", solid.quantize(13))
save("clear-palette.png", clear.quantize(200))
save("keyed.png", solid, transparency=solid.getpixel((3, 3)))
save("moving.png", solid, save_all=True, append_images=[solid.rotate(180)])
write_png("interlaced.png", noise, 6, interlaced=True)
expect("interlaced.png")
deep = (noise.astype(np.uint16) * 257).astype(">u2")
write_png("deep.png", deep, 6)
expect("deep.png")
# Pillow would clip this one to white.
write_png("deep-grey.png", deep[..., 0], 0)
expect("deep-grey.png", Image.fromarray(noise[..., 0]))
write_png("late-exif.png", noise, 6, after=chunk(b"eXIf", exif(6)[6:]))
expect("late-exif.png")
write_png("marked-exif.png", noise, 6, after=chunk(b"eXIf", exif(6)))
expect("marked-exif.png")

for subsampling in (0, 1, 2):
    save(f"subsampled-{subsampling}.jpg", solid, subsampling=subsampling)
save("progressive.jpg", solid, progressive=True)
save("restarts.jpg", solid, restart_marker_blocks=1)
save("grey.jpg", solid.convert("L"))
save("inks.jpg", Image.frombytes("CMYK", clear.size, noise.tobytes()))
save("pair.jpg", solid, format="MPO", save_all=True, append_images=[solid.rotate(180)])
plain = (folder / "subsampled-2.jpg").read_bytes()
(folder / "padded.jpg").write_bytes(plain.replace(b"\xff\xda", b"\0\0\xff\xda", 1) + b"a phone's video")
expect("padded.jpg")
for orientation in range(10):
    save(f"turned-{orientation}.jpg", solid, exif=exif(orientation, "<>"[orientation % 2]))

save("lossy.webp", solid)
save("lossless.webp", solid, lossless=True)
save("clear.webp", clear)
save("moving.webp", solid, save_all=True, append_images=[solid.rotate(180)])
for kind in ("png", "webp"):
    save(f"turned.{kind}", solid, exif=exif(8))
for kind in ("png", "jpg", "webp"):
    save(f"dot.{kind}", solid.crop((0, 0, 1, 1)))
    Image.new("L", (8193, 8192)).save(folder / f"huge.{kind}", lossless=True, method=0, quality=0, compress_level=1)
Image.new("L", (65536, 1)).save(folder / "long.png")
for kind in ("gif", "bmp", "tiff", "pdf"):
    solid.save(folder / f"other.{kind}")
