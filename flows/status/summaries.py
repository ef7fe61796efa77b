"""A run's summary as its record has it: each failed input under its source."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import PurePath

from deroman.flows.ingest.inputs import Input, absolute, name_of, printable
from deroman.flows.runtime.summary import Summary
from deroman.flows.status.records import Recorder
from deroman.flows.store.manifest import Manifest
from deroman.normalize.formats.locations import locate

_COUNTS = ("read", "written", "repeated", "set_aside", "converted", "words", "expired")


def record_summary(
    recorder: Recorder,
    manifest: Manifest,
    inputs: Iterable[Input],
    summary: Summary,
    failed_sources: Mapping[str, str],
) -> None:
    recorder.run.counts |= {name: getattr(summary, name) for name in _COUNTS}
    recorder.run.failed |= summary.failed
    errors = _errors_by_source(manifest, inputs, summary.failed)
    for source, error in {**errors, **failed_sources}.items():
        recorder.tried(source, error)


def _errors_by_source(
    manifest: Manifest, inputs: Iterable[Input], failed: Mapping[str, str]
) -> dict[str, str | None]:
    """Each input's source, with what went wrong there, if anything did."""
    sources = {known.path: known.source for known in manifest.inputs}
    errors: defaultdict[str, list[str]] = defaultdict(list)
    for given in inputs:
        path = name_of(absolute(locate(given.path)))
        source = printable(given.source or sources.get(path) or PurePath(path).name)
        errors[source] += [
            f"{PurePath(name).name}: {why}" for name, why in failed.items() if _holds(path, name)
        ]
    return {source: "; ".join(found) or None for source, found in errors.items()}


def _holds(path: str, file: str) -> bool:
    """An input is a file, a folder or a glob."""
    in_folder = file.startswith((f"{path}/", f"{path}{os.sep}"))
    return file == path or in_folder or fnmatchcase(file, path)
