"""Links, e-mail addresses and handles: as they are written, and as people disguise them.

Each finder has a hint: a pattern for Arrow, much cheaper, that is in every text where it finds any.
"""

import re
from collections.abc import Iterator

from deroman.flows.publish.privacy.spans import EMAIL, URL, USER, Span
from deroman.normalize.text.links import MAIL_PROVIDERS, TOP_LEVEL_DOMAINS, find_links

_PLACEHOLDERS = {"user": USER, "url": URL, "email": EMAIL}

_DOT_WORD = "dot|tochka|to4ka|точка|nokta|no[29q]ta|نقطة"
_AT_WORD = "at|sobaka|soba(?:ch|4)ka|собака|arr?obase?"
_PROVIDER = "gmail|googlemail|hotmail|yahoo|ymail|yandex|rambler|outlook|icloud|protonmail"
_SERVICE = (
    "sk[ay][ijy]?pe?|insta(?:gram)?|ig|snap(?:chat)?|telegramm?|telega|tg|tik[ ]?tok|discord|"
    "twitter|facebook|fb|vk|steam|nick|nik|login|pseudo"
)
_USUAL = "com|org|ru|fr"
_ENDING = "|".join(sorted(name for name in TOP_LEVEL_DOMAINS if len(name) <= 4))
_WORD = r"[\w+-]{1,64}+"
_DOT = rf"(?:[ ](?:{_DOT_WORD}|point)[ ]|[ ]?\.[ ]?)"
_SIGN = r"[ ]?[^\w\s][ ]?"
_SAID_DOT = rf"(?:[ ](?:{_DOT_WORD})[ ]|{_SIGN}(?:{_DOT_WORD}){_SIGN})"
_SAID_AT = rf"(?:[ ]?@@?[ ]?|[ ](?:{_AT_WORD})[ ]|{_SIGN}(?:{_AT_WORD}|@){_SIGN}|%40|\#)"
_NO_WORD = r"(?=[a-z][a-z0-9]{0,64}(?:[._]\w|\d\d\b))"
_PATH = r"(?:/[\w./@?=-]{0,200}[\w/])"
_HANDLE = r"[a-z0-9_]{1,64}+(?:[.-][a-z0-9_]{1,64}+){0,4}+"
_DISGUISED = re.compile(
    rf"""(?<![\w+-])(?<!\w\.)(?:
        # vera sobaka mail tochka ru, vera @ mail . ru, vera90 gmail com
        (?P<email>{_WORD}(?:(?:\.|[ ](?:{_DOT_WORD}|point)[ ]){_WORD}){{0,4}}+(?:
            {_SAID_AT}(?:
                (?:{_WORD}(?:\.|[ ]\.[ ]|{_SAID_DOT})){{1,3}}(?:{_ENDING})
              | {_WORD}{_DOT}(?:{_USUAL}) | (?:{MAIL_PROVIDERS})[ ,]{{1,2}}(?:{_USUAL})
              | {_PROVIDER})
          | [ ](?:{_PROVIDER})(?:{_DOT}|[ ,])(?:{_USUAL})
        )\b)
        # vera tochka me, vera . ru, vk com/vera
      | (?P<url>(?:{_WORD}\.){{0,4}}{_WORD}(?:
            (?:(?:{_SAID_DOT}{_WORD}){{0,2}}{_SAID_DOT}(?:{_ENDING})
              | {_DOT}(?:{_USUAL}))\b{_PATH}?
          | (?:{_DOT}|[ ,])(?:{_USUAL}|me|net){_PATH}))
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_INTRODUCED = re.compile(
    rf"""
        (?:\b(?-i:RT):?[ ](?={_HANDLE}:)
          | \b(?:{_SERVICE})(?:[ ]?[:=][ ]{{0,3}}|[ ]-[ ])
          | (?:\b(?:{_SERVICE}|rt|via):?|@)[ ]{_NO_WORD}
        )(?P<handle>{_HANDLE})
      | \b(?P<vk>(?:id|club)\d{{4,}}+)\b
        # A message pasted from WhatsApp or Telegram: "[14/03, 13:42] Vera Lunina: "
      | \[[^\]\n]{{0,14}}\d[:.]\d\d[^\]\n]{{0,18}}\][ ](?P<sender>[^:\n]{{1,60}}+):
      | (?P<cut_short>@\u2068[^\u2069\n]*+)
    """,
    re.VERBOSE | re.IGNORECASE,
)

LINK_HINT = r"[@＠]|[^\s.][.:/#|][^\s.]|[(\[{]\S{1,7}[)\]}]|\d \("
DISGUISED_HINT = (
    rf"(?i)\W(?:{_DOT_WORD}|{_AT_WORD})\W|\S@|@ |@\S+\.\w|@\S+ (?:{_USUAL})\b|%40|\S#|"
    rf"{_PROVIDER}|[ ,](?:{_USUAL}|me|net)/| \.\w|(?:\. |, ?|point )(?:{_USUAL})\b"
)
INTRODUCED_HINT = rf"(?i)\b(?:RT|via|{_SERVICE})[ :=]|@ |(?:id|club)\d{{4}}|\] |\x{{2068}}"


def find_written(text: str) -> Iterator[Span]:
    for start, end, kind in find_links(text, doubtful=True):
        if kind in _PLACEHOLDERS:
            yield Span(start, end, _PLACEHOLDERS[kind])


def find_disguised(text: str) -> Iterator[Span]:
    for found in _DISGUISED.finditer(text):
        yield Span(*found.span(), EMAIL if found["email"] else URL)


def find_introduced(text: str) -> Iterator[Span]:
    """Names that the words before them give away, as in `RT vera:` and `insta: vera`."""
    for found in _INTRODUCED.finditer(text):
        yield Span(*found.span(found.lastindex or 0), USER)
