"""Times the store's own work, without converting: python -m benchmarks.store [POSTS]

Tasks run in this process, so the figures are CPU seconds on one core and this process's memory.
"""

import json
import random
import resource
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from deroman.flows.ingest import matching, overlaps, reading, rewriting, sharding
from deroman.flows.ingest.ingest import Ingest
from deroman.flows.ingest.inputs import Input, survey
from deroman.flows.runtime.summary import Summary
from deroman.flows.store import Store
from deroman.flows.store.forgetting import forget_author

WORDS = "privet kak dela segodnya zavtra horosho spasibo rabota doma vecherom utrom drug".split()  # noqa: SIM905
AUTHORS = 20_000


def add_posts(path, numbers):
    draw = random.Random(numbers.start)
    with path.open("a") as file:
        for number in numbers:
            post = {
                "id": str(number),
                "author": f"user{draw.randrange(AUTHORS)}",
                "created_at": 1_700_000_000 + number,
                "text": " ".join(draw.choices(WORDS, k=draw.randint(1, 15))),
                "url": f"https://example.org/posts/{number}",
            }
            file.write(json.dumps(post) + "\n")


def take_in(store, path):
    def each(step, jobs):
        return [step(store, f"work/{step.__name__}-{n}", job) for n, job in enumerate(jobs)]

    with store.lock():
        manifest = store.manifest()
        ingest = Ingest(store, survey(store, manifest, [Input(path)], None), {})
        store.save(manifest)
        done = each(reading.read, ingest.read_jobs())
        done = each(overlaps.overlap, ingest.overlap_jobs(done))
        done = each(matching.match, ingest.match_jobs(done))
        done = each(rewriting.rewrite, ingest.rewrite_jobs(done))
        done = each(sharding.shard, ingest.shard_jobs(done))
        ingest.commit(each(rewriting.scrub, ingest.scrub_jobs(done)), Summary())


@contextmanager
def timed(name, store):
    started = time.process_time()
    yield
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    rows = sum(part.rows for part in store.manifest().parts)
    print(f"{name}: {seconds:.1f} s, peak so far {peak} MB, {rows:,} rows", flush=True)


def main(count):
    with TemporaryDirectory() as scratch:
        store, path = Store(Path(scratch, "store")), Path(scratch, "posts.jsonl")
        add_posts(path, range(count))
        with timed("first reading", store):
            take_in(store, path)
        add_posts(path, range(count, count + 1000))
        with timed("the file has grown by 1,000 posts", store):
            take_in(store, path)
        add_posts(other := path.with_stem("other"), range(2 * count, 2 * count + 1000))
        with timed("another file of 1,000 posts", store):
            take_in(store, other)
        with timed("forgetting one author", store):
            forget_author(store, "user7", all_sources=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
