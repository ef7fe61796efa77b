"""Posts as store format 1 wrote them, which kept a chat's details inside `extra`."""

import json
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.store.layout import NORMALIZED, RAW
from deroman.normalize.decoding.word_types import WORDS

_CHANGED = {"author", "author_name", "handle", "from_chat", "protected", "words"}


def needs_upgrade(name: str, schema: pa.Schema, columns: Sequence[str] | None) -> bool:
    is_old = name.partition("/")[0] in (RAW, NORMALIZED) and "author_name" not in schema.names
    return is_old and (columns is None or not _CHANGED.isdisjoint(columns))


def upgraded(posts: pa.Table) -> pa.Table:
    """With the sender's id as the author, and the columns that format 2 added."""
    extras = posts["extra"]
    is_marked = pc.starts_with(extras, '{"deroman_chat":true')
    # A chat that was saved as a table has these two columns.
    is_table = pc.and_(*(pc.match_substring(extras, key) for key in ('"chat":', '"author_id":')))
    from_chat = pc.or_(is_marked, is_table).fill_null(False)
    extras = pc.if_else(from_chat, extras, None)

    def member(pattern: str) -> pa.ChunkedArray:
        return pc.struct_field(pc.extract_regex(extras, pattern), 0)

    quoted = member(r'"author_id":(?P<id>"(?:[^"\\]|\\.)+")').combine_chunks().dictionary_encode()
    ids = pa.array(map(json.loads, quoted.dictionary.to_pylist()), pa.string()).take(quoted.indices)
    bounds = pc.split_pattern(member(r'"deroman_kept":\[(?P<bounds>[\d,]+)\]\}$'), ",")
    names = posts["author"]
    place = posts.schema.get_field_index("author")
    posts = (
        posts.set_column(place, "author", pc.coalesce(ids, names))
        .append_column("author_name", pc.if_else(pc.not_equal(ids, names), names, None))
        .append_column("handle", pa.nulls(len(posts), pa.string()))
        .append_column("from_chat", from_chat)
        .append_column("protected", bounds.cast(pa.list_(pa.int32())))
    )
    is_raw = "native" not in posts.column_names
    return posts if is_raw else posts.append_column("words", pa.nulls(len(posts), WORDS))
