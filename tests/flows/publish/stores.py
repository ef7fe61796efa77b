"""Stores written directly, so that a test decides every value in them."""

import random
from collections import Counter
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq

from deroman.flows.publish.posts import publishable
from deroman.flows.publish.privacy.masking import Masker
from deroman.flows.publish.privacy.names import Names, names_table
from deroman.flows.store import Store, identity, layout
from deroman.flows.store.manifest import KnownInput, Manifest, Part
from deroman.models.pack import load_pack
from deroman.normalize.options import Options

KEY = bytes(range(32))
_CYRILLIC = str.maketrans("abdegiklmnoprstuvz", "абдегиклмнопрстувз")


def sentence(seed, words=10):
    """Unlike that of any other seed."""
    draw = random.Random(seed)
    return " ".join("".join(draw.choices("abdegiklmnoprstuvz", k=5)) for _ in range(words))


def post(text, tail="", **columns):
    """A converted post. The tail is what the converter would leave as it is."""
    return {
        "source": "forum",
        "author": "vera",
        "created_at": datetime(2024, 3, 14, 13, 42, tzinfo=UTC),
        "text": text + tail,
        "native": text.translate(_CYRILLIC) + tail,
        "lang": "ru",
        "confidence": 0.9,
    } | columns


def word(start, end, *readings):
    """One of a post's `words`, with readings that are equally likely."""
    best, *others = ({"native": native, "probability": 1 / len(readings)} for native in readings)
    return {"start": start, "end": end, "lang": "ru", "kept": False, "alternatives": others} | best


def many(count, first=0, authors=60, **columns):
    return [
        post(sentence(n), **{"author": f"person{n % authors}"} | columns)
        for n in range(first, first + count)
    ]


def stored_table(posts):
    strings = ("source", "author", "author_name", "handle", "text", "native", "lang")
    columns = [*((name, pa.string()) for name in strings), ("from_chat", pa.bool_())]
    schema = pa.schema([*columns, ("protected", pa.list_(pa.int32()))])
    return pa.Table.from_pylist([post("", from_chat=False) | each for each in posts], schema)


def masker(authors=(), from_chat=False):
    people = stored_table([{"author": name, "from_chat": from_chat} for name in authors])
    return Masker(Names(names_table(people)), {lang: Options(lang) for lang in ("ru", "arz")})


def shown(text, native, authors=(), **columns):
    """One post's two sides as they are published, in a store that has these authors."""
    posts = stored_table([{"text": text, "native": native} | columns])
    rows = publishable(posts, masker(authors, columns.get("from_chat", False)), Counter())
    return (rows["text"][0].as_py(), rows["native"][0].as_py()) if len(rows) else None


def add_posts(folder, posts, parts=1):
    """As one more run would."""
    store = Store(folder)
    with store.lock():
        manifest = store.manifest() if store.manifest().runs else Manifest(options=[Options()])
        manifest.runs += 1
        for source in {post["source"] for post in posts}:
            manifest.inputs.append(KnownInput(source, None, 0))
        rows = [
            {"id": f"post-{manifest.runs}-{n}", "read_at": manifest.runs, "from_chat": False}
            | {"input": 0, "file": 0, "id_hash": 0, "text_hash": 0, "time_hash": 0}
            | {"pack": post.get("pack") or (post["lang"] and load_pack(post["lang"]).version)}
            | post
            for n, post in enumerate(posts)
        ]
        for shard in range(parts):
            _add_part(store, manifest, shard, rows[shard::parts])
        store.write_bytes("keys/pseudonyms", KEY)
        store.save(manifest)
    return store


def _add_part(store, manifest, shard, rows):
    normalized = pa.Table.from_pylist(rows, layout.NORMALIZED_SCHEMA)
    raw = pa.Table.from_pylist(rows, layout.RAW_SCHEMA).drop_columns("key")
    size = sum(len(row["text"] or "") for row in rows)
    part = Part(shard, manifest.runs, len(rows), size, len(rows), size)
    raw = raw.append_column("key", identity.post_keys(raw))
    store.write_table(f"raw/{part.name}", raw)
    store.write_table(f"normalized/{part.name}", normalized)
    store.write_table(f"habits/{part.name}", layout.HABITS_SCHEMA.empty_table())
    manifest.put([part])


def published(folder):
    """A data set's rows, each with its split."""
    return [
        row | {"split": path.name.partition("-")[0]}
        for path in sorted(folder.glob("data/*.parquet"))
        for row in pq.read_table(path).to_pylist()
    ]
