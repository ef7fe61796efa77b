"""Posts for the flows' tests, and ways to look at a store."""

import json
import random
from pathlib import Path

import pyarrow.dataset as ds

VOCABULARY = (
    "privet kak dela segodnya zavtra horosho spasibo rabota doma vecherom utrom pogoda gorod "
    "drug kniga mashina vremya delat znayu ponimayu dumayu bolshoy noviy kogda pochemu potom"
)
WORDS = VOCABULARY.split()


def make_posts(count, first=0, authors=20, words=6, **columns):
    """The same posts for the same numbers, whichever range they are asked for in."""
    return [
        {
            "id": str(number),
            "author": f"user{number % authors}",
            "text": " ".join(random.Random(number).choices(WORDS, k=words)),
            **columns,
        }
        for number in range(first, first + count)
    ]


def write_posts(path, posts):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (post if isinstance(post, str) else json.dumps(post) for post in posts)
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def rows(store, folder="normalized"):
    """What a user reads, in a fixed order."""
    found = ds.dataset(Path(store, folder)).to_table().to_pylist()
    return sorted(found, key=lambda row: (row["source"], row.get("id", ""), str(row)))


def contents(store, *folders):
    """The files of these folders, or all but the runs' records."""
    return {
        str(path.relative_to(store)): path.read_bytes()
        for folder in folders or ["."]
        for path in Path(store, folder).rglob("*")
        if path.is_file() and (folders or path.parent.name != "runs")
    }


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())
    return path


def telegram(path, messages, chat=1, name="dacha"):
    """An export of (id, sender's id, sender's name, text)."""
    entries = [
        {"id": n, "type": "message", "date_unixtime": str(1710406800 + 60 * n)}
        | {"from": sender, "from_id": sender_id, "text": text}
        for n, sender_id, sender, text in messages
    ]
    export = {"name": name, "type": "private_group", "id": chat, "messages": entries}
    return write(path, json.dumps(export))
