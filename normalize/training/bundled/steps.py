"""Runs a build's steps, leaving out those whose inputs and outputs are as they last were."""

import json
import logging
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import xxhash
from pydantic import BaseModel

from deroman.models.errors import DeromanError

_log = logging.getLogger(__name__)


class Step(NamedTuple):
    """Inputs are plain values, parts of the recipe, and paths, which stand for their content."""

    name: str
    make: Callable[[], object]
    outputs: list[Path]
    inputs: list[Any]
    # For a step that reads the corpus: further inputs, looked at only when there is one.
    corpus_inputs: Callable[[], list[Any]] | None = None


def run_steps(
    steps: Iterable[Step],
    stamps_file: Path,
    has_corpus: bool,
    redo: Sequence[str],
    skip: Sequence[str],
) -> list[str]:
    """Returns the names of those that ran. `redo` and `skip` hold the beginnings of names."""
    stamps = json.loads(stamps_file.read_bytes()) if stamps_file.exists() else {}
    ran = []
    for step in steps:
        if step.name.startswith(tuple(skip)):
            continue
        from_corpus = _digest(step.corpus_inputs()) if step.corpus_inputs and has_corpus else ""
        stamp = stamps.get(step.name, "")
        is_fresh = stamp.startswith(f"{_digest([step.inputs, step.outputs])} {from_corpus}")
        if is_fresh and not step.name.startswith(tuple(redo)):
            continue
        if step.corpus_inputs and not has_corpus:
            if not all(path.exists() for path in step.outputs):
                raise DeromanError(f"{step.name} has not been counted: name the corpus folder")
            _log.warning("%s stays as it was counted: redoing it needs the corpus", step.name)
            continue
        _log.info("building %s", step.name)
        for path in [*step.outputs, stamps_file]:
            path.parent.mkdir(parents=True, exist_ok=True)
        step.make()
        ran.append(step.name)
        stamps[step.name] = f"{_digest([step.inputs, step.outputs])} {from_corpus}"
        stamps_file.write_text(json.dumps(stamps, indent=0, sort_keys=True) + "\n", newline="\n")
    return ran


def _digest(inputs: list[Any]) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(inputs, default=_content).encode())


def _content(value: Path | BaseModel) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump(exclude_defaults=True)
    return value.exists() and xxhash.xxh3_64_hexdigest(value.read_bytes())
