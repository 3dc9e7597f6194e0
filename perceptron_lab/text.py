"""Getting at the bytes and text of a user's file."""

import logging
import sys
from pathlib import Path

from spec import InputError


def display_name(source: str) -> str:
    return "standard input" if source == "-" else source


def read_bytes(source: str, size: int = -1) -> bytes:
    try:
        if source == "-":
            return sys.stdin.buffer.read()
        with Path(source).open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}") from None


def decode(data: bytes, name: str) -> str:
    """Text saved as UTF-8, as UTF-16 with its byte-order mark, or as GBK."""
    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns about an empty file
    text = UnicodeDammit(data, user_encodings=["utf-8", "gb18030", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{name} is not text; save it as UTF-8, UTF-16 or GBK")
    return text
