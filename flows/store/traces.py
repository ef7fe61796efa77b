"""Finding forgotten people's names and words in other posts' `extra`, by their hashes alone."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any, Self

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from deroman.flows.store.blocklist import AUTHOR_COLUMNS, EVERY_SOURCE, folded
from deroman.flows.store.files import Files
from deroman.flows.store.layout import TRACES, TRACES_SCHEMA
from deroman.flows.store.logs import stage_appended

PHRASE_WORDS = 4
"""A post is known by so many of its first words, since quotes are often cut short."""
MIN_QUOTE_WORDS = 3
"""A shorter post is anybody's words, unless they are a whole value."""

_NAME, _POST = 1, 2  # the seeds of their hashes
_WORD = re.compile(r"\w+|[^\w\x00-\x7f]")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_COMMONPLACE = re.compile(r"[\d-]{1,4}|\w\w?")
"""As a name, this would be found in counters and codes."""
_REFERRING_KEY = re.compile(
    "repl|quot|parent|forward|fwd|retweet|repost|origin|mention|author|user|from|sender|recipient"
    "|name|chat|^to$",
    re.IGNORECASE,
)
_decode = msgspec.json.Decoder(float_hook=Decimal).decode
_encode = msgspec.json.Encoder(decimal_format="number").encode


def _words(text: str) -> list[str]:
    return _WORD.findall(folded(text))


def _hash(words: list[str], seed: int = 0) -> int:
    return xxh3_64_intdigest(" ".join(words).encode(), seed)


def _unescaped(record: str) -> str:
    text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", record)
    return _SURROGATE.sub(" ", text)


def _rows(source: str, texts: Iterable[str], seed: int) -> Iterator[dict[str, Any]]:
    for words in filter(None, map(_words, texts)):
        phrase = _hash(words[:PHRASE_WORDS], seed)
        yield {"source": source, "first_word": _hash(words[:1]), "phrase": phrase}


def name_traces(source: str, names: Iterable[str]) -> pa.Table:
    return pa.Table.from_pylist(list(_rows(source, names, _NAME)), TRACES_SCHEMA)


def traces_of(posts: pa.Table, source: str | None = None) -> pa.Table:
    """What to look for once these posts' authors are forgotten: in `source`, or in their own."""
    rows: list[dict[str, Any]] = []
    for own in posts["source"].unique().to_pylist():
        some = posts.filter(pc.equal(posts["source"], own))
        for column in (*AUTHOR_COLUMNS, "text"):
            values = some[column].drop_null().unique().to_pylist()
            seed = _POST if column == "text" else _NAME
            rows += _rows(own if source is None else source, values, seed)
    return pa.Table.from_pylist(rows, TRACES_SCHEMA)


def names_in(texts: pa.Array, traces: pa.Table) -> list[str]:
    """The forgotten people's names that these texts hold, in lower case."""
    spaced = pc.replace_substring_regex(pc.utf8_lower(texts), r"[^\pL\pN_]+", " ")
    words = pc.ascii_split_whitespace(spaced).flatten()
    first_words, phrases = (set(traces[name].to_pylist()) for name in ("first_word", "phrase"))
    firsts = [word for word in words.unique().to_pylist() if _hash(_words(word)) in first_words]
    places = pc.indices_nonzero(pc.is_in(words, pa.array(firsts, pa.string()))).to_numpy()
    following = [words.take((places + n) % max(len(words), 1)) for n in range(PHRASE_WORDS)]
    return [
        name
        for count in range(1, PHRASE_WORDS + 1)
        for name in pc.binary_join_element_wise(*following[:count], " ").unique().to_pylist()
        if _hash(_words(name), _NAME) in phrases
    ]


def stored_traces(files: Files, names: Iterable[str] = ()) -> pa.Table:
    """The store's traces, and those in these other files."""
    tables = map(files.read_table, [*files.sizes(TRACES), *names])
    return pa.concat_tables([TRACES_SCHEMA.empty_table(), *tables])


def stage_new(files: Files, traces: pa.Table) -> dict[str, str]:
    """Stage those that the store lacks, for `Store.commit`."""
    keys = TRACES_SCHEMA.names
    distinct = traces.group_by(keys, use_threads=False).aggregate([])
    new = distinct.join(stored_traces(files), keys, join_type="left anti", use_threads=False)
    return stage_appended(files, TRACES, [new])


class _Scrubber:
    """For one source."""

    def __init__(self, traces: pa.Table) -> None:
        self._first_words = set(traces["first_word"].to_pylist())
        self._phrases = set(traces["phrase"].to_pylist())
        self._tells = lru_cache(100_000)(self._value_tells)

    @classmethod
    def of(cls, traces: pa.Table, source: str) -> Self:
        return cls(traces.filter(pc.is_in(traces["source"], pa.array([source, EVERY_SOURCE]))))

    def _starts(self, words: list[str]) -> list[int]:
        hashes = map(xxh3_64_intdigest, map(str.encode, words))
        return [place for place, word in enumerate(hashes) if word in self._first_words]

    def _is(self, words: list[str], seed: int) -> bool:
        return _hash(words, seed) in self._phrases

    def _holds(self, words: list[str], commonplace_too: bool = False) -> bool:
        for start in self._starts(words):
            for end in range(start + 1, min(start + PHRASE_WORDS, len(words)) + 1):
                phrase = words[start:end]
                if len(phrase) >= MIN_QUOTE_WORDS and self._is(phrase, _POST):
                    return True
                if self._is(phrase, _NAME) and (
                    commonplace_too or not _COMMONPLACE.fullmatch("".join(phrase))
                ):
                    return True
        return False

    def _value_tells(self, value: str, refers: bool) -> bool:
        words = _words(value)
        may_be_whole = refers or len(words) > 1
        is_whole = may_be_whole and (self._is(words, _POST) or self._is(words, _NAME))
        return is_whole or self._holds(words)

    def mentions(self, record: str) -> bool:
        return self._holds(_words(_unescaped(record)), commonplace_too=True)

    def _cleaned(self, value: Any, refers: bool, is_top: bool = False) -> Any:
        if isinstance(value, list):
            return [self._cleaned(item, refers) for item in value]
        if not isinstance(value, dict):
            is_text = isinstance(value, str) or (type(value) is int and refers)
            return None if is_text and self._tells(str(value), refers) else value
        # An object that bears their name is about them: a profile, or a quoted post.
        names = (_words(v) for v in value.values() if isinstance(v, str))
        if not is_top and any(self._is(name, _NAME) and self._holds(name) for name in names):
            return None
        return {
            key: item
            if key.startswith("deroman_")
            else self._cleaned(item, refers or bool(_REFERRING_KEY.search(key)))
            for key, item in value.items()
            if is_top or not self._tells(key, False)
        }

    def scrubbed(self, extra: str) -> str | None:
        if not self._starts(_words(_unescaped(extra) if "\\" in extra else extra)):
            return extra
        try:
            members = _decode(extra)
            cleaned = self._cleaned(members, False, is_top=True)
        except (msgspec.DecodeError, RecursionError):
            return None if self.mentions(extra) else extra
        return extra if cleaned == members else _encode(cleaned).decode()


def _by_source(
    rows: pa.Table, column: str, traces: pa.Table
) -> Iterator[tuple[_Scrubber, pa.Array, pa.Array]]:
    """For each source with traces: its rows, and their distinct values."""
    marked = set(traces["source"].unique().to_pylist())
    shared = _Scrubber.of(traces, EVERY_SOURCE) if EVERY_SOURCE in marked else None
    for source in rows["source"].unique().to_pylist():
        if scrubber := _Scrubber.of(traces, source) if source in marked else shared:
            chosen = pc.equal(rows["source"], source)
            yield scrubber, chosen, rows[column].filter(chosen).drop_null().unique()


def scrubbed(posts: pa.Table, traces: pa.Table) -> pa.Table:
    """The posts with null for each value in `extra` that names or quotes a forgotten person."""
    extras = posts["extra"]
    for scrubber, chosen, distinct in _by_source(posts, "extra", traces):
        cleaned = pa.array(map(scrubber.scrubbed, distinct.to_pylist()), pa.string())
        if cleaned != distinct:
            extras = pc.if_else(chosen, cleaned.take(pc.index_in(extras, distinct)), extras)
    return posts.set_column(posts.schema.get_field_index("extra"), "extra", extras)


def mention_them(rejects: pa.Table, traces: pa.Table) -> pa.Array:
    """A malformed record has no columns, so a name anywhere in it counts."""
    found = pa.repeat(False, len(rejects))
    for scrubber, chosen, distinct in _by_source(rejects, "record", traces):
        telling = pa.array(filter(scrubber.mentions, distinct.to_pylist()), pa.string())
        found = pc.or_(found, pc.and_(chosen, pc.is_in(rejects["record"], telling)))
    return found
