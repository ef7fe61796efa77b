"""Removing a person, or old posts, from a store for good."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.store import Store, blocklist, identity, traces
from deroman.flows.store.blocklist import EVERY_SOURCE, Scope
from deroman.flows.store.manifest import Manifest
from deroman.flows.store.people import Directory, Person
from deroman.flows.store.removal import Removal, Removed, matching_posts
from deroman.flows.store.repair import explained_damage
from deroman.flows.store.retention import horizons_for, is_expired
from deroman.models.errors import DeromanError

MAX_LISTED = 20

_log = logging.getLogger(__name__)


def forget_author(
    store: Store,
    name: str,
    source: str | None = None,
    all_sources: bool = False,
    unseen: bool = False,
) -> Removed:
    """Remove the person with this name, handle or id: from one source, or from all, also future.

    One name in several sources may be several people, so that needs `all_sources`. Someone who
    has no post in the store needs `unseen`.
    """
    if not name.strip():
        raise DeromanError("the author's name is empty")
    where = source or EVERY_SOURCE
    store.manifest()
    with store.lock(), explained_damage(store):
        manifest = store.manifest()
        check_source(store, manifest, source)
        directory = Directory(store, manifest, source)
        found = directory.find(name)
        if not found and not unseen and not _is_blocked(manifest, where, name):
            close = directory.close_to(name)
            raise DeromanError(
                f"nobody in {source or 'the store'} goes by {name!r}"
                + (f"; close to it: {_listed(close)}" if close else "")
                + ". To keep out someone who has no post here yet, give --unseen"
            )
        people = _chosen(name, found, all_sources)
        if others := [person for person in found if person not in people]:
            _log.info("Spelled otherwise, and so left: %s", _listed(others))
        if people or unseen:
            blocked = _blocklist_entries(name, where, people, has_namesakes=bool(others))
            manifest.forgotten = sorted({*manifest.forgotten, *blocked})

        authors = [
            {"source": p.source, "author": a} for p in people for a in (p.author, *p.aliases)
        ]
        schema = pa.schema([("source", pa.string()), ("author", pa.string())])
        keys = identity.author_keys(pa.Table.from_pylist(authors, schema))

        def is_theirs(posts: pa.Table) -> pa.Array:
            return pc.is_in(identity.author_keys(posts), keys)

        left = [
            traces.traces_of(rows, where) for rows in matching_posts(store, manifest, is_theirs)
        ]
        found_traces = pa.concat_tables([traces.name_traces(where, [name]), *left])
        mentions = partial(traces.mention_them, traces=found_traces)
        return Removal(store, manifest, is_theirs, mentions, found_traces).commit()


def _listed(items: Iterable[object]) -> str:
    shown = list(map(str, items))
    return ", ".join(shown[:MAX_LISTED]) + (", ..." if len(shown) > MAX_LISTED else "")


def _is_blocked(manifest: Manifest, source: str, name: str) -> bool:
    post = pa.table({"source": [source], "author": [name]})
    return bool(blocklist.is_forgotten(post, manifest.forgotten).true_count)


def _is_global(person: Person) -> bool:
    """Whether their id would mean them in any source, as `user11` does and `11` does not."""
    return bool(person.names) and not person.author.lstrip("-").isdigit()


def _chosen(name: str, found: list[Person], all_sources: bool) -> list[Person]:
    """At most one in each source. Of authors that differ only in spelling, the exact one."""
    exact = {p.source for p in found if p.author == name} - {
        p.source for p in found if p.author != name and name in p.names
    }
    exact |= {p.source for p in found if p.author == name and p.names}
    people = [p for p in found if p.source not in exact or p.author == name]
    if max(Counter(person.source for person in people).values(), default=0) > 1:
        raise DeromanError(
            f"several people go by {name!r}: {_listed(people)}; give one's id as it is here"
        )
    is_one = len({p.author if _is_global(p) else (p.source, p.author) for p in people}) <= 1
    if not is_one and not all_sources:
        raise DeromanError(
            f"{name!r} is an author in several sources: {_listed(people)}; "
            "choose one with --source, or give --all-sources"
        )
    return people


def _blocklist_entries(
    name: str, where: str, people: list[Person], has_namesakes: bool
) -> list[str]:
    have_ids = people and all(person.names and not person.aliases for person in people)
    scope = Scope.EXACT if has_namesakes else Scope.AUTHOR if have_ids else Scope.ANYONE
    entries = blocklist.entries(where, name, scope)
    for person in people:
        entries += blocklist.entries(where if _is_global(person) else person.source, person.author)
    return entries


def forget_older(store: Store, source: str, days: float) -> Removed:
    """Remove a source's old posts, and keep out all from before that time."""
    store.manifest()
    with store.lock(), explained_damage(store):
        manifest = store.manifest()
        check_source(store, manifest, source)
        horizons = horizons_for({source: days})
        manifest.horizons[source] = max(
            horizons[source], manifest.horizons.get(source, horizons[source])
        )
        is_old = partial(is_expired, horizons=horizons)
        return Removal(store, manifest, is_old, is_old).commit()


def expire(store: Store, keep_days: Mapping[str, float]) -> Removed:
    """Remove the posts that are older than their source keeps. The caller holds the lock."""
    if not keep_days:
        return Removed()
    is_old = partial(is_expired, horizons=horizons_for(keep_days))
    removal = Removal(store, store.manifest(), is_old, is_old)
    return removal.commit() if removal.removed.posts or removal.removed.records else Removed()


def check_source(store: Store, manifest: Manifest, source: str | None) -> None:
    known = sorted({known.source for known in manifest.inputs} | set(store.inbox()))
    if source is not None and source not in known:
        raise DeromanError(
            f"the store has no source {source!r}; it has: {_listed(known) or 'none'}"
        )
