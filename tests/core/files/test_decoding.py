import pytest

from r2mkl.core.errors import InputError
from r2mkl.core.files import decoding
from r2mkl.core.files.decoding import decode

TEXT = "Köln\r\nдж\rnone\n"


@pytest.fixture(autouse=True, params=[3, 1000])
def chunk_bytes(request, monkeypatch):
    monkeypatch.setattr(decoding, "_CHUNK_BYTES", request.param)


@pytest.mark.parametrize("saved", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("named", [None, "cp1251"])
def test_a_byte_order_mark_decides(saved, named):
    assert decode(f"\ufeff{TEXT}".encode(saved), named) == "Köln\nдж\nnone\n"


@pytest.mark.parametrize("name", ["cp1251", "koi8_r", "mac-cyrillic", "cp855", "utf-16-be"])
def test_any_of_pythons_encodings_can_be_named(name):
    assert decode("дж\r\nщит".encode(name), name) == "дж\nщит"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_stray_byte_is_located(end):
    with pytest.raises(InputError, match=r"^line 4: the byte 0xf6 is not UTF-8 text; save it"):
        decode(f"Köln{end}".encode() * 3 + b"K\xf6ln")


@pytest.mark.parametrize("name", ["klingon", "hex", "a\0b"])
def test_what_is_no_text_encoding_is_refused(name):
    with pytest.raises(InputError, match="unknown encoding"):
        decode(b"1", name)
