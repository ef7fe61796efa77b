"""Stored posts as they may be shown: clean, masked, and converted to match."""

from collections import Counter
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish.cleaning import cleaned
from deroman.flows.publish.contents import with_columns
from deroman.flows.publish.privacy.masking import Masker
from deroman.flows.store import identity
from deroman.models.arrays.columns import as_mask, whole
from deroman.models.errors import DeromanError
from deroman.normalize.converter import Converter
from deroman.normalize.options import Options

COLUMNS = ("source", "author", "text", "native", "lang", "from_chat", "protected")
"""Those that `publishable` needs."""
GARBLED = "garbled beyond mending"
UNMASKABLE = "could not be masked alike in text and native"

_CONTEXT_POSTS = 50
"""Of each author, converted along with a post so that it is read with their habits."""


def publishable(posts: pa.Table, masker: Masker, removed: Counter[str]) -> pa.Table:
    """With `text` and `native` replaced. Posts that cannot be shown are counted in `removed`."""
    posts = posts.append_column("protected_parts", _protected_parts(posts))
    texts = cleaned(whole(posts["text"]))
    natives = pc.if_else(pc.equal(texts, posts["text"]), posts["native"], None)
    posts = with_columns(posts, text=texts, native=natives).filter(texts.is_valid())
    removed[GARBLED] += texts.null_count

    texts, natives = masker.pairs(posts)
    posts = with_columns(posts, text=texts, native=natives).drop_columns("protected_parts")
    for lang in posts["lang"].filter(natives.is_null()).unique().to_pylist():
        if options := masker.options.get(lang):
            with suppress(DeromanError):  # a worker may not have the user's pack
                posts = with_columns(posts, native=_converted_again(posts, lang, options))
    natives, langs, in_chat = whole(posts["native"]), whole(posts["lang"]), posts["from_chat"]
    is_safe = as_mask(natives.is_valid()) & ~masker.names_someone(
        natives, langs, in_chat.to_numpy()
    )
    removed[UNMASKABLE] += int(np.sum(~is_safe))
    return posts.filter(is_safe)


def _protected_parts(posts: pa.Table) -> pa.Array:
    """As strings, since cleaning moves them."""
    marked = as_mask(whole(posts["protected"]).is_valid())
    parts: list[list[str] | None] = [None] * len(posts)
    rows = posts.select(["text", "protected"]).filter(marked).to_pylist()
    for row, post in zip(np.flatnonzero(marked), rows, strict=True):
        bounds = zip(post["protected"][::2], post["protected"][1::2], strict=True)
        parts[row] = [post["text"][start:end] for start, end in bounds]
    return pa.array(parts, pa.list_(pa.string()))


def _converted_again(posts: pa.Table, lang: str, options: Options) -> pa.Array:
    """`native`, with that language's nulls filled in."""
    natives, authors = whole(posts["native"]), identity.author_keys(posts)
    in_language = as_mask(pc.equal(posts["lang"], lang))
    missing = in_language & as_mask(natives.is_null())
    theirs = (
        in_language & ~missing & as_mask(pc.is_in(authors, authors.filter(missing).drop_null()))
    )
    seen: Counter[str] = Counter()
    rows = np.flatnonzero(missing).tolist()
    for row, author in zip(np.flatnonzero(theirs), authors.filter(theirs).to_pylist(), strict=True):
        seen[author] += 1
        if seen[author] <= _CONTEXT_POSTS:
            rows.append(int(row))
    converted = Converter.of(options).convert(
        posts["text"].take(rows).to_pylist(), authors=authors.take(rows)
    )
    return pc.replace_with_mask(natives, missing, pa.array(converted[: missing.sum()], pa.string()))
