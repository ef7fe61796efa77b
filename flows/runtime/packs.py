"""The packs behind a run's options, and the name of the model that the store fits for them."""

import re
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from deroman.flows.store.manifest import Manifest
from deroman.models.errors import DeromanError
from deroman.models.manifest import MANIFEST_FILE
from deroman.models.registry import bundled, resolve
from deroman.normalize.engine import Engine, engine_for
from deroman.normalize.options import Options

Versions = tuple[tuple[str, str], ...]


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
    for folder in set(resolve(options.lang)) - set(bundled()):
        versions[folder] = f"{folder} ({_digest(Path(folder, MANIFEST_FILE).read_bytes())})"
    return tuple(sorted(versions.items()))


def difference(options: Options, expected: Versions) -> str | None:
    """How this process's packs differ from the client's, if they do."""
    try:
        found = dict(versions_for(options))
    except DeromanError as error:
        return f"cannot load the pack ({error})"
    wrong = [f"{found.get(lang)}, not {v}" for lang, v in expected if found.get(lang) != v]
    return f"has the pack {'; '.join(wrong)}" if wrong else None


def checked_engine(options: Options, expected: Versions) -> Engine:
    """A worker may have joined after the cluster was checked."""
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
