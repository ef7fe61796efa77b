"""A converter that knows the author whom a command was given."""

from collections.abc import Iterable
from difflib import get_close_matches

import pyarrow as pa

from deroman.converter import Converter
from deroman.models.errors import DeromanError


def stored_author(store: str, author: str, source: str | None = None) -> Converter:
    converter = Converter.load(store, source=source)
    if not converter.alphabet(author):
        raise _unknown(store, author, converter.authors)
    return converter


def posts_by(author: str, file: str) -> pa.ChunkedArray:
    """By their name, handle or id, in any case. A file that names no authors is all theirs."""
    import pyarrow.compute as pc

    from deroman.normalize.formats.locations import locate
    from deroman.normalize.formats.options import ReadOptions
    from deroman.normalize.formats.posts import pieces, read_posts

    texts: list[pa.Array] = []
    names: set[str] = set()
    wanted = author.casefold()
    for piece in pieces(locate(file), ReadOptions()):
        for posts in (batch.posts for batch in read_posts(piece)):
            columns = [posts[name] for name in ("author", "author_id", "handle")]
            found = {name for x in columns for name in x.drop_null().unique().to_pylist()}
            if found and not names:
                texts.clear()
            names |= found
            theirs = pa.array([name for name in found if name.casefold() == wanted], pa.string())
            by_name, by_id, by_handle = (pc.is_in(column, theirs) for column in columns)
            own = posts.filter(pc.or_(by_name, pc.or_(by_id, by_handle))) if names else posts
            texts += own["text"].chunks
    if not any(map(len, texts)):
        raise _unknown(file, author, names)
    return pa.chunked_array(texts)


def _unknown(place: str, author: str, known: Iterable[str]) -> DeromanError:
    close = ", ".join(get_close_matches(author, list(known)))
    advice = f"; did you mean {close}?" if close else ""
    return DeromanError(f"{place} has no romanized posts by one author called {author!r}{advice}")
