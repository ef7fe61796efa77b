"""The packs behind a run's options, and the name of the model that the store fits for them."""

import re
from contextlib import suppress
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path

from deroman.flows.runtime import shipping
from deroman.flows.store import Store
from deroman.flows.store.manifest import Manifest
from deroman.models.errors import DeromanError
from deroman.models.manifest import MANIFEST_FILE
from deroman.models.registry import bundled, resolve
from deroman.normalize.engine import Engine, engine_for
from deroman.normalize.options import Options

Versions = tuple[tuple[str, str], ...]
"""Each language's pack, and under `_OWN` the content of the user's folders, if there are any."""

_OWN = "own folders"


def canonical_lang(lang: str) -> str:
    """One spelling for all that mean the same, from any working directory."""
    names = resolve(lang)
    return next((group for group in ("auto", "ar") if resolve(group) == names), ",".join(names))


def model_name(options: Options) -> str:
    if re.fullmatch(r"[a-z,]+", options.lang):
        return options.lang.replace(",", "+")
    folder = Path(options.lang)
    name = re.sub(r"[^\w-]", "_", folder.name)
    return f"{name}-{_digest(bytes(folder))}"


def _digest(content: bytes) -> str:
    return blake2b(content, digest_size=4).hexdigest()


def _engine(options: Options) -> Engine:
    return engine_for(options, threads=1)  # Dask decides how many cores are used


def versions_for(options: Options) -> Versions:
    versions = _engine(options).versions()
    # A fitted corpus goes by the versions of its packs, so its own content is compared too.
    if folders := [name for name in resolve(options.lang) if name not in bundled()]:
        content = b"".join(Path(folder, MANIFEST_FILE).read_bytes() for folder in folders)
        versions[_OWN] = f"{options.lang} ({_digest(content)})"
    return tuple(sorted(versions.items()))


def difference(options: Options, expected: Versions) -> str | None:
    """How this process's packs differ from the client's, if they do."""
    try:
        found = dict(versions_for(options))
    except DeromanError as error:
        return f"cannot load the pack ({error})"
    wrong = [f"{found.get(lang)}, not {v}" for lang, v in expected if found.get(lang) != v]
    return f"has the pack {'; '.join(wrong)}" if wrong else None


def ship(store: Store, options: Options, versions: Versions) -> bool:
    """Leave the user's own packs in the store for the workers. False if there are none."""
    if has_own := _OWN in dict(versions):
        shipping.upload(store, shipping.archive_name(versions), options.lang)
    return has_own


def checked_engine(store: Store, options: Options, expected: Versions) -> Engine:
    """A worker may have joined after the cluster was checked."""
    if _OWN in dict(expected) and store.exists(archive := shipping.archive_name(expected)):
        options = replace(options, lang=shipping.download(store.url, archive))
        expected = tuple((lang, version) for lang, version in expected if lang != _OWN)
    if problem := difference(options, expected):
        raise WrongWorker(problem)
    return _engine(options)


class WrongWorker(DeromanError):
    """Its message continues the worker's name."""


def rows_from_older_packs(manifest: Manifest) -> int:
    current: set[str] = set()
    for number in {known.options for known in manifest.inputs}:
        with suppress(DeromanError):  # a user's pack may be gone
            current.update(version for _, version in versions_for(manifest.options[number]))
    return sum(n for part in manifest.parts for v, n in part.packs.items() if v not in current)
