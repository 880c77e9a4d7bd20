"""The fast path: PNG and plain JPEG go straight to libpng and libjpeg-turbo.

Pillow spends most of a small file's time in Python, holding the interpreter's lock: 10,000
small JPEG files take 0.65 s, not 0.30 s. It also loses 16-bit colour and PNG's transparent colours.
"""

import bisect
import re
import struct
from functools import cache, lru_cache
from typing import Any

import imagecodecs
import numpy as np

from ..limits import check_pixel_count
from ..pixels import Picture, scale_to_levels, to_rgb

PNG = b"\x89PNG\r\n\x1a\n"
_PNG_PIXEL_CHUNKS = frozenset([b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"])
# A profile or an orientation: in a chunk of its own, or in text under one of these keywords.
_PNG_METADATA = re.compile(rb"iCCP|eXIf|..Xt(?:exif|Raw profile type exif|XML:com\.adobe\.xmp)")
JPEG = b"\xff\xd8\xff"
_JPEG_METADATA = re.compile(rb"\xff[\xe1\xe2\xee]")  # EXIF or XMP, ICC, Adobe's colour transform
_png_chunk = struct.Struct(">I4s").unpack_from
_jpeg_segment = struct.Struct(">HH").unpack_from
_jpeg_frame = struct.Struct(">BHHB").unpack_from


def decode_jpeg(data: bytes) -> tuple[np.ndarray | None, int]:
    """The pixels, or None if the file is one for Pillow; and its quality."""
    position, last = 2, len(data) - 10
    table, frame = b"", (0, 0, 0, 0)
    while position < last and not (table and frame[0]):
        marker, length = _jpeg_segment(data, position)
        if 0xFFC0 <= marker <= 0xFFC3:
            frame = _jpeg_frame(data, position + 4)
        elif marker == 0xFFDB:
            size = 128 if data[position + 4] >> 4 else 64
            table = table or data[position + 5 : position + 5 + size]
        elif marker != 0xFFC4 and not 0xFFDB < marker < 0xFFFF:
            break
        position += length + 2
    bits, height, width, channels = frame
    check_pixel_count(width, height)
    whole = channels in (1, 3) and data.endswith(b"\xff\xd9")
    if whole and not _JPEG_METADATA.search(data):
        try:
            pixels = imagecodecs.jpeg8_decode(data)
            return _flatten(pixels if bits == 8 else scale_to_levels(pixels, bits)), _quality(table)
        except imagecodecs.Jpeg8Error:
            pass  # Pillow has the last word
    return None, _quality(table)


@lru_cache(maxsize=256)
def _quality(table: bytes) -> int:
    """The quality at which libjpeg's steps for luminance are as coarse as those in `table`."""
    total = sum(table) if len(table) <= 64 else 256 * sum(table[::2]) + sum(table[1::2])
    return 1 + bisect.bisect_left(range(1, 100), -total, key=lambda level: -_coarseness(level))


@cache
def _coarseness(quality: int) -> int:
    data = bytes(imagecodecs.jpeg8_encode(np.zeros((8, 8), np.uint8), level=quality))
    return sum(data[data.index(b"\xff\xdb") + 5 :][:64])


def _flatten(pixels: np.ndarray) -> np.ndarray:
    return to_rgb(pixels if pixels.ndim == 3 else pixels[..., None])


def decode_png(data: bytes) -> Picture:
    extras, has_metadata = [], False
    position, last, kind = 8, len(data) - 12, b""
    while kind != b"IEND":
        if position > last:
            raise ValueError("the file is truncated")
        length, kind = _png_chunk(data, position)
        if kind not in _PNG_PIXEL_CHUNKS:
            extras.append((position, position + length + 12))
            has_metadata = has_metadata or bool(_PNG_METADATA.match(data, position + 4))
        position += length + 12
    check_pixel_count(*struct.unpack_from(">II", data, 16))

    bare = data
    if extras:  # libpng would log complaints about chunks that have no bearing on the pixels
        starts, stops = zip(*extras, strict=True)
        bare = b"".join([data[a:b] for a, b in zip((0, *stops), (*starts, None), strict=True)])
    if data[28]:  # interlaced
        import logging

        logging.getLogger("imagecodecs").addFilter(_is_news)
    try:
        pixels = imagecodecs.png_decode(bare)
    except (imagecodecs.PngError, UnicodeError) as error:  # libpng's message can arrive garbled
        raise ValueError("its PNG data is damaged") from error
    if pixels.itemsize > 1:
        pixels = scale_to_levels(pixels, 16)
    if has_metadata:
        from . import pillow

        return pillow.upright_rgb(pillow.open_image(data), decoded=pixels)
    return _flatten(pixels)


def _is_news(record: Any) -> bool:
    """False for a notice that libpng gives on each interlaced file, which it decodes rightly."""
    return "Interlace handling should be turned on" not in record.getMessage()
