"""Tar archives, read in place.

tarfile takes longer over a header than a small image takes to decode, and mistakes a cut or
damaged header for the end of the archive. So it only opens the stream.
"""

import posixpath
import struct
import tarfile
import zlib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, BinaryIO

from ..terminal import Progress
from .archives import archive_listing, intact, reader, tidy
from .limits import check_expansion, check_file_count, check_file_size
from .listing import Listing, image_names

Span = tuple[int, int]  # of a file in the unpacked stream: its offset and length

_BLOCK = tarfile.BLOCKSIZE
_MOST_KEPT_BYTES = 1 << 27  # a compressed archive's files, which then need no second unpacking
_WITHOUT_DATA = (b"1", b"2", b"3", b"4", b"5", b"6")  # links, devices, folders and pipes
_LONG_FIELDS = {tarfile.GNUTYPE_LONGNAME: b"path", tarfile.GNUTYPE_LONGLINK: b"linkpath"}
_PAX_TYPES = (tarfile.XHDTYPE, tarfile.SOLARIS_XHDTYPE)
# Name, size, checksum, type, link, magic and the name's prefix.
_header_fields = struct.Struct("100s 24x 12s 12x 8s c 100s 6s 82x 155s").unpack_from


def list_tar(file: BinaryIO, label: str) -> Listing | None:
    """None if the file is no tar archive."""
    size = file.seek(0, 2)
    file.seek(0)
    with intact(label, "a tar archive"):
        try:
            stream = tarfile.open(fileobj=file).fileobj  # noqa: SIM115
        except tarfile.ReadError:
            return None
        spans, kept, count = _scan(stream, size, label, keep=stream is not file)
    names = image_names(spans, label)
    read_at, serial = reader(stream)
    read_at = lru_cache(maxsize=1)(read_at)  # a link comes right after its target

    def fetch(place: int) -> bytes:
        if (span := spans[names[place]]) is None:
            raise ValueError("it links to no file in the archive")
        offset, length = span
        check_file_size(length)
        return kept[offset] if kept else read_at(length, offset)

    # A compressed stream only runs forwards cheaply.
    order = sorted(range(len(names)), key=lambda place: spans[names[place]] or (0, 0))
    return archive_listing(label, names, fetch, count, serial and not kept, order)


def _scan(
    stream: Any, size: int, label: str, keep: bool
) -> tuple[dict[str, Span | None], dict[int, bytes], int]:
    """Where each file lies, the contents of all or none by offset, and the number of files."""
    spans: dict[str, Span | None] = {}
    links, kept, count, held = {}, {}, 0, 0
    with Progress(f"Listing {label}") as progress:
        for kind, name, link, (offset, length) in _members(stream, size, label):
            progress.advance()
            if kind == tarfile.DIRTYPE or name.endswith(b"/"):
                continue
            check_file_count(count := count + 1, label)
            path = tidy(_text(name))
            if kind in tarfile.REGULAR_TYPES:
                spans[path], held = (offset, length), held + length
                if keep and max(held, size) <= _MOST_KEPT_BYTES:
                    kept[offset] = stream.read(length)
                else:
                    kept.clear()
            elif kind == tarfile.LNKTYPE:
                spans[path] = spans.get(tidy(_text(link)))
            elif kind == tarfile.SYMTYPE:
                links[path] = tidy(posixpath.join(posixpath.dirname(path), _text(link)))
    for path, target in links.items():
        for _ in range(40):  # as many links as the system would follow
            target = links.get(target, target)
        spans[path] = spans.get(target)
    return spans, kept, count


def _members(stream: Any, size: int, label: str) -> Iterator[tuple[bytes, bytes, bytes, Span]]:
    """Each member's type, name, link and span, in the ustar, GNU and pax formats."""
    offset, end = stream.seek(0), bytes(_BLOCK)
    extended: dict[bytes, bytes] = {}  # what headers of their own say about the next member
    while (header := stream.read(_BLOCK)) != end:
        if len(header) < _BLOCK:
            raise ValueError("its list of files breaks off")
        name, digits, checksum, kind, link, magic, prefix = _header_fields(header)
        # The low half of an Adler-32 is the sum of the bytes, modulo 65521.
        total = (zlib.adler32(header, 0) & 0xFFFF) - sum(checksum) + sum(b" " * 8)
        if (total - _number(checksum)) % 65521:
            raise ValueError("a checksum in its list of files is wrong")
        offset += _BLOCK
        length = 0 if kind in _WITHOUT_DATA else int(extended.get(b"size", _number(digits)))
        if length < 0:
            raise ValueError("a file has a negative size")
        check_expansion(offset + length, size, label)
        if kind in _LONG_FIELDS or kind in _PAX_TYPES:
            check_file_size(length)
            data = stream.read(length)
            extended.update(_records(data) if kind in _PAX_TYPES else {_LONG_FIELDS[kind]: data})
        elif kind != tarfile.XGLTYPE:
            if magic == b"ustar\0" and prefix[0]:
                name = prefix.partition(b"\0")[0] + b"/" + name
            name, link = extended.get(b"path", name), extended.get(b"linkpath", link)
            yield kind, name.partition(b"\0")[0], link.partition(b"\0")[0], (offset, length)
            extended = {}
        offset += length + -length % _BLOCK
        stream.seek(offset)
    # Reading on also makes a compressed stream verify its checksum.
    if stream.read(1 << 20).strip(b"\0"):
        raise ValueError("its list of files breaks off")


def _records(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The keys and values of a pax header's lines, which read "length key=value"."""
    start = 0
    while start < len(data) and data[start]:
        space = data.index(b" ", start)
        start = max(start + int(data[start:space]), space + 1)
        yield data[space + 1 : start - 1].partition(b"=")[::2]


def _number(field: bytes) -> int:
    if field[0] == 0x80:  # GNU's form for large numbers
        return int.from_bytes(field[1:])
    return int(field.partition(b"\0")[0].strip() or b"0", 8)


def _text(name: bytes) -> str:
    return name.decode(errors="surrogateescape")
