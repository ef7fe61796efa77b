"""Messages from chat exports, which were not written for the public."""

import re
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish.privacy.masking import mask, mask_posts
from deroman.flows.publish.privacy.names import mask_marked_names
from deroman.flows.publish.privacy.pseudonyms import Pseudonyms
from deroman.flows.store import Store
from deroman.models.arrays.columns import Mask, as_mask, matches, whole
from deroman.normalize.formats.protected_parts import CHAT_MARK

Members = Mapping[str, Collection[str]]
"""For each chat that the user has named, its members' names in lower case."""


def is_chat(posts: pa.Table) -> Mask:
    """By the readers' mark, or by the two columns of a chat that was saved as a table."""
    extra = whole(posts["extra"])
    found = matches(extra, 'chat":')
    few = extra.filter(found)
    as_table = matches(few, '"chat":') & matches(few, '"author_id":')
    found[found] = matches(few, CHAT_MARK) | as_table
    return found


def is_from(posts: pa.Table, sources: Iterable[str]) -> Mask:
    return as_mask(pc.is_in(whole(posts["source"]), pa.array(list(sources), pa.string())))


def chat_members(store: Store, files: Iterable[str], sources: Collection[str]) -> Members:
    members: dict[str, set[str]] = {}
    for name in files if sources else ():
        posts = store.read_table(name, ["source", "author", "extra"])
        posts = posts.filter(is_from(posts, sources) & is_chat(posts))
        for row in posts.group_by(["source", "author"]).aggregate([]).to_pylist():
            names = members.setdefault(row["source"], set())
            names.update([row["author"].lower()] if row["author"] else [])
    return {source: tuple(sorted(names)) for source, names in sorted(members.items())}


def shown_name(source: str, members: Members, pseudonyms: Pseudonyms) -> str:
    """A chat's file is often named after a member, or after their phone number."""
    if source not in members:
        return source
    words = {word for name in members[source] for word in re.findall(r"\w{3,}", name)}
    has_number = mask(pa.array([source]))[0].as_py() != source
    is_telling = has_number or any(word in source.lower() for word in words)
    return pseudonyms.chat(source) if is_telling else source


def masked(posts: pa.Table, members: Members) -> pa.Table:
    """The posts that could be masked, those of a chat with its members' names in mind."""
    groups: list[tuple[Mask, Collection[str]]] = [(~is_from(posts, members), ())]
    groups += [(is_from(posts, [source]), frozenset(names)) for source, names in members.items()]
    posts = mask_marked_names(posts, is_from(posts, members))
    tables = [posts.slice(0, 0)]
    for rows, names in groups:
        if np.any(rows):
            table, alike = mask_posts(posts.filter(rows), names)
            tables.append(table.filter(alike))
    return pa.concat_tables(tables).combine_chunks()
