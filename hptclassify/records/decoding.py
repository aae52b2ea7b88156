"""Input bytes as UTF-8."""

import codecs
from collections.abc import Iterator
from itertools import chain


def utf8_chunks(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Drop a byte order mark, and recode the stream if the mark says UTF-16. Other bytes pass untouched."""
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= len(codecs.BOM_UTF8):
            break
    if not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield from chain([head.removeprefix(codecs.BOM_UTF8)], chunks)
        return
    # With "surrogatepass" half a character becomes invalid UTF-8, which spoils its own line and no other.
    decoder = codecs.getincrementaldecoder("utf-16")("surrogatepass")
    for chunk in chain([head], chunks):
        yield decoder.decode(chunk).encode("utf-8", "surrogatepass")
    yield decoder.getstate()[0]
