"""Where the records of a JSON document lie."""

import json
import re
from collections import defaultdict
from typing import Any

KeyPath = tuple[str, ...]
DOCUMENT: KeyPath = ("",)
"""Stands for the outermost objects themselves."""
SCRIPT_START = r"window\.[\w.]+ ?= ?(?=\[)"
"""What Twitter's archive puts before its JSON."""
_SIGN = re.compile(r"\s*(\S?)\s*")
_decode = json.JSONDecoder(strict=False, parse_int=len).raw_decode


class Walk:
    """Where the objects of each outermost array start and end, by the keys that lead to it."""

    def __init__(self, data: bytes) -> None:
        self._text = data.decode("latin-1")  # so that an index is a byte's
        script = re.match(SCRIPT_START, self._text)
        self._at = script.end() if script else 0
        self.objects: dict[KeyPath, list[int]] = defaultdict(list)
        while self._text.startswith(("{", "["), start := self._skip("")):
            self._visit(())
            if self._text[start] == "{":
                self.objects[DOCUMENT] += (start, self._at)
        if start < len(self._text):
            raise json.JSONDecodeError("Expecting an object or an array", self._text, start)

    def _skip(self, signs: str) -> int:
        """Go past white space, and past one of the `signs` if any are given."""
        found = _SIGN.match(self._text, self._at)
        assert found
        if signs and found[1] not in list(signs):
            raise json.JSONDecodeError(f"Expecting {signs[0]!r}", self._text, found.start(1))
        self._at = found.end() if signs else found.start(1)
        return self._at

    def _value(self) -> Any:
        value, self._at = _decode(self._text, self._at)
        return value

    def _visit(self, path: KeyPath) -> None:
        opening = self._text[self._at : self._at + 1]
        if opening not in ("{", "["):
            self._value()
            return
        closing = "}" if opening == "{" else "]"
        start = self._skip(opening)
        while not self._text.startswith(closing, start):
            if opening == "{":
                key = str(self._value())
                self._skip(":")
                self._visit((*path, key))
            elif isinstance(self._value(), dict):
                self.objects[path] += (start, self._at)
            start = self._skip("")
            if not self._text.startswith(closing, start):
                start = self._skip(",")
        self._at = start + 1
