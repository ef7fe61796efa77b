"""A corrected review sheet goes back into the store, and its rows are exported as verified."""

import os
import re
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish import contents
from deroman.flows.publish.privacy.masking import Masker
from deroman.flows.publish.privacy.pseudonyms import Pseudonyms
from deroman.flows.publish.privacy.spans import PLACEHOLDER
from deroman.flows.store import Store, identity
from deroman.flows.store.layout import CORRECTIONS, RAW
from deroman.models.arrays.columns import as_mask, whole
from deroman.models.errors import DeromanError
from deroman.normalize.formats.posts import read_columns

SCHEMA = pa.schema([("key", pa.binary(16)), ("lang", pa.string()), ("reference", pa.string())])

_FILE = f"{CORRECTIONS}/part-000000.parquet"
_SHEET_COLUMNS = ("key", "text", "reference", "lang")


def read_corrections(store: Store) -> pa.Table:
    return pa.concat_tables(
        [SCHEMA.empty_table(), *map(store.read_table, store.sizes(CORRECTIONS))]
    )


def correct(store: Store | str | os.PathLike[str], sheet: Path) -> tuple[int, int]:
    """Store each reference, in place of any earlier one for that post.

    Gives how many were stored, and how many are of posts that the store no longer has.
    """
    store = store if isinstance(store, Store) else Store(store)
    manifest = store.manifest()
    known = {*contents.options_at_hand(manifest), *contents.stored_languages(manifest.parts)}
    rows = _read_sheet(sheet, known)
    with store.lock():
        pseudonyms, found = Pseudonyms.of(store), []
        for part in store.manifest().parts:
            keys = store.read_table(f"{RAW}/{part.name}", ["key"])["key"]
            for place, name in enumerate(pseudonyms.posts(identity.leading_bits(keys))):
                if name in rows:
                    found.append(rows[name] | {"key": keys[place].as_py()})
        if not found:
            raise DeromanError(f"{sheet}: none of its posts is in the store {store.url}")
        new, old = pa.Table.from_pylist(found, SCHEMA), read_corrections(store)
        kept = old.filter(~as_mask(pc.is_in(old["key"], new["key"])))
        store.write_table(_FILE, pa.concat_tables([kept, new]))
    return len(found), len(rows) - len(found)


def _read_sheet(sheet: Path, languages: set[str]) -> dict[str, dict[str, str]]:
    """The rows that have a reference, by their key."""
    table = read_columns(sheet)
    table = table.rename_columns([name.strip().lower() for name in table.column_names])
    for name in _SHEET_COLUMNS:
        if table.column_names.count(name) != 1:
            raise DeromanError(f"{sheet}: needs one column {name!r}, as `export --review` writes")
    rows: dict[str, dict[str, str]] = {}
    for row in table.select(_SHEET_COLUMNS).to_pylist():
        key, row["lang"] = row["key"].strip().lower(), row["lang"].strip()
        if not row["reference"].strip():
            continue
        if not re.fullmatch("post-[0-9a-f]{16}", key):
            raise DeromanError(f"{sheet}: the row with the text {row['text'][:40]!r} has no key")
        if _placeholders(row["reference"]) != _placeholders(row["text"]):
            raise DeromanError(f"{sheet}: {key} needs the placeholders of its text, such as <user>")
        if row["lang"] not in languages:
            choices = ", ".join(sorted(languages))
            raise DeromanError(f"{sheet}: {key} has the lang {row['lang']!r}; choose {choices}")
        if rows.setdefault(key, row)["reference"] != row["reference"]:
            raise DeromanError(f"{sheet}: {key} has two different references")
    if not rows:
        raise DeromanError(f"{sheet}: no row has a reference")
    return rows


def _placeholders(text: str) -> Counter[str]:
    return Counter(re.findall(PLACEHOLDER, text))


def with_corrections(posts: pa.Table, keys: pa.Array, corrections: pa.Table) -> pa.Table:
    """Adds `reference`. A corrected post has its reviewer's language, and full confidence."""
    theirs = corrections.take(pc.index_in(keys, corrections["key"]))
    sure = pa.scalar(1, pa.float32())
    return contents.with_columns(
        posts.append_column("reference", theirs["reference"]),
        lang=pc.coalesce(theirs["lang"], posts["lang"]),
        confidence=pc.if_else(theirs["key"].is_valid(), sure, posts["confidence"]),
    )


def verified(posts: pa.Table, masker: Masker) -> pa.Table:
    """Puts each reference in place of the `native` of masked posts, and adds `verified`.

    One is passed over if more of its post is masked now than was in the sheet.
    """
    used = as_mask(posts["reference"].is_valid())
    some = posts.filter(used)
    langs = whole(some["lang"])
    references = masker.texts(whole(some["reference"]), langs)
    sides = zip(some["text"].to_pylist(), references.to_pylist(), strict=True)
    fits = pa.array([_placeholders(a) == _placeholders(b) for a, b in sides], pa.bool_())
    used[used] = as_mask(fits)
    native = pc.replace_with_mask(whole(posts["native"]), used, references.filter(fits))
    return contents.with_columns(posts, native=native).append_column("verified", [used])
