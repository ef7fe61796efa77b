"""A user's own packs, on their way through the store to workers that have no such folder."""

import io
import json
import tempfile
from functools import cache
from hashlib import blake2b
from pathlib import Path
from zipfile import ZipFile

import pyarrow.parquet as pq

from deroman.flows.store import Store
from deroman.flows.store.layout import WORK
from deroman.models.registry import bundled
from deroman.normalize.adaptation.corpus import open_language, save_fitted
from deroman.normalize.options import Options

_PACKS, _COUNTS = "packs.json", "counts.parquet"


def archive_name(versions: object) -> str:
    digest = blake2b(repr(versions).encode(), digest_size=12).hexdigest()
    return f"{WORK}/packs/{digest}.zip"


def upload(store: Store, name: str, lang: str) -> None:
    """The folders behind a `--lang` value, and its counts if it is a fitted corpus."""
    packs, counts = open_language(lang)
    content = io.BytesIO()
    with ZipFile(content, "w", strict_timestamps=False) as archive:
        archive.writestr(_PACKS, json.dumps(packs))
        for number, pack in enumerate(packs):
            for path in () if pack in bundled() else Path(pack).iterdir():
                archive.write(path, f"{number}/{path.name}")
        if counts is not None:
            with archive.open(_COUNTS, "w") as file:
                pq.write_table(counts, file)
    store.write_bytes(name, content.getvalue())


@cache
def download(url: str, name: str) -> str:
    """The `--lang` value of this worker's copy, which Dask removes with the worker's folder."""
    from distributed import get_worker  # a run with nothing to do never imports Dask

    folder = Path(tempfile.mkdtemp(dir=get_worker().local_directory))
    with ZipFile(io.BytesIO(Store(url).read_bytes(name))) as archive:
        archive.extractall(folder)
    packs = enumerate(json.loads((folder / _PACKS).read_bytes()))
    lang = ",".join(pack if pack in bundled() else str(folder / str(n)) for n, pack in packs)
    if not (folder / _COUNTS).exists():
        return lang
    save_fitted(folder / "fitted", Options(lang), pq.read_table(folder / _COUNTS))
    return str(folder / "fitted")
