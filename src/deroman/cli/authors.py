"""A converter that knows the author whom a command was given."""

from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches

import pyarrow as pa

from deroman.converter import Converter
from deroman.flows.store.blocklist import folded
from deroman.models.errors import DeromanError


class _Stored(Converter):
    @property
    def names(self) -> list[str]:
        """Its authors' ids, names and handles."""
        return [*self.authors, *self._state[1].aliases]

    def answer_to(self, name: str) -> None:
        """Take it for the one author who goes by it in another case or Unicode form."""
        memory, wanted = self._state[1], folded(name)
        bearers = {memory.author(known) for known in self.names if folded(known) == wanted}
        if len(bearers) == 1:
            self._remember(replace(memory, aliases={**memory.aliases, name: bearers.pop()}))


def stored_author(store: str, author: str, source: str | None = None) -> Converter:
    converter = _Stored.load(store, source=source)
    names = converter.names
    converter.answer_to(author)
    if not converter.alphabet(author):
        raise _unknown(store, author, (name for name in names if name != author))
    return converter


def posts_by(author: str, file: str) -> pa.ChunkedArray:
    """By their name, handle or id, as `forget` takes them. A file without authors is all theirs."""
    import pyarrow.compute as pc

    from deroman.normalize.formats.locations import locate
    from deroman.normalize.formats.options import ReadOptions
    from deroman.normalize.formats.posts import pieces, read_posts

    texts: list[pa.Array] = []
    names: set[str] = set()
    wanted = folded(author)
    for piece in pieces(locate(file), ReadOptions()):
        for posts in (batch.posts for batch in read_posts(piece)):
            columns = [posts[name] for name in ("author", "author_id", "handle")]
            found = {name for x in columns for name in x.drop_null().unique().to_pylist()}
            if found and not names:
                texts.clear()
            names |= found
            theirs = pa.array([name for name in found if folded(name) == wanted], pa.string())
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
