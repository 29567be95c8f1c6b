"""The one way in which bytes become text: strictly, and with no guess at the encoding."""

import codecs
import io
from collections.abc import Iterator
from typing import IO

import webencodings

from r2mkl.core.errors import InputError

SAVE_AS_UTF8 = "save it as UTF-8"
_CHUNK_BYTES = 1 << 20


def decode(data: bytes, encoding: str | None = None, remedy: str = SAVE_AS_UTF8) -> str:
    """Return the whole text that `decode_chunks` yields."""
    return "".join(decode_chunks(io.BytesIO(data), encoding, remedy))


def decode_chunks(file: IO[bytes], encoding: str | None, remedy: str) -> Iterator[str]:
    """Yield the text of a file piece by piece, with a line feed at the end of each line.

    A byte-order mark decides the encoding. Without one it is `encoding`, or else UTF-8. Bytes that
    are no such text raise an `InputError` that names their line and ends with `remedy`.
    """
    decoder = webencodings.IncrementalDecoder(_encoding(encoding or "utf-8", remedy), "strict")
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    line, is_last = 1, False
    while not is_last:
        is_last = not (chunk := file.read(_CHUNK_BYTES))
        try:
            text = line_ends.decode(decoder.decode(chunk, is_last), is_last)
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(error.encoding, "ignore")
            line += line_ends.decode(before, final=True).count("\n")
            raise InputError(
                f"line {line}: the byte {error.object[error.start]:#04x} is not "
                f"{(encoding or error.encoding).upper()} text; {remedy}"
            ) from error
        except UnicodeError as error:
            raise InputError(f"it is not {encoding} text ({error}); {remedy}") from error
        line += text.count("\n")
        yield text


def _encoding(name: str, remedy: str) -> webencodings.Encoding:
    """Look up any text encoding that Python knows, where `webencodings` knows only the web's."""
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {name!r}; {remedy}") from None
    return webencodings.Encoding(name, codecs.lookup(name))
