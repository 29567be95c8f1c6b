"""Read the `.Z` files of Unix `compress`, which the standard library cannot."""

from r2mkl.core import limits

_MAGIC = b"\x1f\x9d"
_CLEAR = 256
_FIRST_WIDTH = 9


def uncompress(packed: bytes) -> bytes:
    """Raise `ValueError` if `packed` is malformed. The format does not reveal truncation."""
    if len(packed) < 3 or not packed.startswith(_MAGIC):
        raise ValueError("it has no Unix compress header")
    max_width, can_clear = packed[2] & 0x1F, bool(packed[2] & 0x80)
    first_words = [bytes([byte]) for byte in range(256)] + [b""] * can_clear
    words, previous, width = first_words.copy(), b"", _FIRST_WIDTH
    output, position = bytearray(), 3
    # Codes come in groups of eight; a change of width discards the rest of its group.
    while group := packed[position : position + width]:
        position += width
        limits.require_size(len(output), limits.TEXT_BYTES, "its text", "fetch it again")
        for code in _codes(group, width):
            if can_clear and code == _CLEAR:
                words, previous, width = first_words.copy(), b"", _FIRST_WIDTH
                break
            word = _word(code, words, previous)
            if previous and len(words) < 1 << max_width:
                words.append(previous + word[:1])
            output += word
            previous = word
            if len(words) == 1 << width and width < max_width:
                width += 1
                break
    return bytes(output)


def _codes(group: bytes, width: int) -> list[int]:
    bits = int.from_bytes(group, "little")
    return [bits >> (k * width) & ((1 << width) - 1) for k in range(8 * len(group) // width)]


def _word(code: int, words: list[bytes], previous: bytes) -> bytes:
    if code < len(words):
        return words[code]
    if code == len(words) and previous:  # the word that this very code is about to define
        return previous + previous[:1]
    raise ValueError(f"its code {code} is undefined")
