"""Private stretches of a text, and the placeholders that stand for them."""

from collections.abc import Iterable
from typing import NamedTuple

USER, URL, EMAIL, PHONE = "<user>", "<url>", "<email>", "<phone>"
PLACEHOLDERS = (USER, URL, EMAIL, PHONE)
"""The converter leaves these alone, so masked text can be converted, scored and trained on."""
PLACEHOLDER = "|".join(PLACEHOLDERS)

MAX_COPIED_SPANS = 20
"""Each costs a pass over the post."""


class Span(NamedTuple):
    start: int
    end: int
    placeholder: str


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order. Those that overlap become one, under the placeholder of the first."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not result or span.start >= result[-1].end:
            result.append(span)
        elif span.end > result[-1].end:
            result[-1] = result[-1]._replace(end=span.end)
    return result


def replaced(text: str, spans: Iterable[Span]) -> str:
    parts, done = [], 0
    for start, end, placeholder in spans:
        parts += [text[done:start], placeholder]
        done = end
    return "".join([*parts, text[done:]])


def copied_spans(text: str, spans: list[Span], native: str) -> list[Span] | None:
    """The same spans in the text's conversion. None unless it surely holds each one as typed."""
    if len(spans) > MAX_COPIED_SPANS:
        return None
    secrets = [text[start:end] for start, end, _ in spans]
    found, end = [], 0
    for secret, span in zip(secrets, spans, strict=True):
        start = native.find(secret, end)
        if start < 0 or not text.count(secret) == native.count(secret) == secrets.count(secret):
            return None
        end = start + len(secret)
        found.append(Span(start, end, span.placeholder))
    return found
