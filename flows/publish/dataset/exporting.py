"""An export from start to end."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from math import ceil
from pathlib import Path

import pyarrow as pa

from deroman.flows.ingest.partitioning import ROW_BYTES, grouped
from deroman.flows.publish import contents
from deroman.flows.publish.dataset import destination, review
from deroman.flows.publish.dataset.choices import Choices
from deroman.flows.publish.dataset.finishing import Finished, FinishJob
from deroman.flows.publish.dataset.labels import Labels
from deroman.flows.publish.dataset.outcome import Outcome
from deroman.flows.publish.dataset.pairing import Pairs
from deroman.flows.publish.dataset.preparing import NAMES_FILE, Prepared, PrepareJob
from deroman.flows.publish.dataset.writing import Writer
from deroman.flows.publish.privacy.masking import Masker
from deroman.flows.publish.privacy.names import Names
from deroman.flows.publish.privacy.pseudonyms import Pseudonyms
from deroman.flows.publish.privacy.sources import SourceNames
from deroman.flows.runtime.client_only import ClientOnly
from deroman.flows.runtime.summary import Summary
from deroman.flows.services import Services
from deroman.flows.services import services as new_services
from deroman.flows.store import Store
from deroman.flows.store.layout import WORK
from deroman.flows.store.manifest import Manifest, Part
from deroman.flows.store.traces import stored_traces
from deroman.models.errors import DeromanError
from deroman.models.pack import load_pack, resolve
from deroman.normalize.progress import shown

JOB_BYTES = 48_000_000


def export(
    store: Store | str | os.PathLike[str],
    output: Path,
    choices: Choices | None = None,
    *,
    force: bool = False,
    services: Services | None = None,
    progress: bool = False,
) -> Outcome:
    """Write a data set into the folder `output`, or just the table that it names."""
    store = store if isinstance(store, Store) else Store(store)
    choices = choices or Choices()
    contents.check_sources(store.manifest(), [*choices.named, *choices.credited])
    destination.check_destination(store, output, choices, force)
    if choices.review > review.MAX_POSTS:
        raise DeromanError(f"a review sheet holds at most {review.MAX_POSTS:,} posts")
    with store.lock(), _scratch(store), shown() if progress else nullcontext():
        manifest = store.manifest()
        parts = contents.converted_parts(store, manifest)
        langs, keep = _language_codes(choices.langs, parts), tuple(dict.fromkeys(choices.keep))
        choices = replace(choices, langs=langs, keep=keep)
        Pseudonyms.of(store)  # the key must exist before the workers ask for it
        dataset = Export(store, manifest, parts, output, choices, force)
        with nullcontext(services) if services else new_services() as running:
            running.start(sum(map(_size, parts)))
            # Prefect reads its settings when it is imported, which `start` has prepared for.
            from deroman.flows.export import export as export_flow
            from deroman.flows.runtime.stages import Stages

            Stages(store, running, Summary()).run_flow(export_flow, dataset)
    return dataset.outcome


def _size(part: Part) -> int:
    return part.converted_bytes + ROW_BYTES * part.converted_rows


def _language_codes(names: Sequence[str], parts: Sequence[Part]) -> tuple[str, ...]:
    """A language of the user's own may be named by its code too."""
    stored = contents.stored_languages(parts)
    codes = ([n] if n in stored else [load_pack(p).lang for p in resolve(n)] for n in names)
    return tuple(dict.fromkeys(code for some in codes for code in some))


@contextmanager
def _scratch(store: Store) -> Iterator[None]:
    """Clear the export's tasks out of `work/`, where an interrupted run's must stay."""

    def clear() -> None:
        for folder in {name.split("/")[1] for name in store.sizes(WORK)}:
            if folder.startswith("export_"):
                store.delete_folder(f"{WORK}/{folder}")

    clear()
    try:
        yield
    finally:
        clear()


class Export(ClientOnly):
    """Plans an export's jobs, and writes what they give."""

    def __init__(
        self,
        store: Store,
        manifest: Manifest,
        parts: Sequence[Part],
        output: Path,
        choices: Choices,
        force: bool,
    ) -> None:
        self.store, self._manifest, self._parts = store, manifest, parts
        self._output, self._choices, self._force = output, choices, force
        self.outcome = Outcome()

    def prepare_jobs(self) -> list[PrepareJob]:
        names, chats = contents.read_people(self.store, self._parts)
        self.store.write_table(NAMES_FILE, names)
        masker = Masker(Names(names, stored_traces(self.store)), {})
        sources = SourceNames(masker, Pseudonyms.of(self.store), chats)
        self.outcome.sources = sources.shown({known.source for known in self._manifest.inputs})
        options = contents.options_at_hand(self._manifest)
        return [
            PrepareJob(tuple(p.name for p in group), self._choices, options, self.outcome.sources)
            for group in grouped(self._parts, _size, JOB_BYTES)
        ]

    def remaining(self, prepared: Sequence[Prepared]) -> list[Prepared]:
        labels = Labels()
        for each in prepared:
            self.outcome.removed.update(each.removed)
            labels.add(each.labels)
        if not (kept := [each for each in prepared if each.rows]):
            raise DeromanError(f"no post is left to export. {self.outcome.losses()}")
        for name in self._choices.keep:
            column = pa.field(name, labels.type_of(name))
            while column.name in self.outcome.schema.names:
                column = column.with_name(f"input_{column.name}")
            self.outcome.schema = self.outcome.schema.append(column)
        return kept

    def finish_jobs(self, prepared: Sequence[Prepared], pairs: Sequence[Pairs]) -> list[FinishJob]:
        choices, files = self._choices, tuple(each.file for each in prepared)
        format = None if destination.is_table(self._output) else choices.format
        candidates = review.candidates_for(choices.review) if choices.review else 0
        share, schema = candidates / sum(each.rows for each in prepared), self.outcome.schema
        return [
            FinishJob(number, files, tuple(pairs), format, schema, ceil(share * each.rows))
            for number, each in enumerate(prepared)
        ]

    def write(self, finished: Sequence[Finished]) -> None:
        outcome = self.outcome
        for result in finished:
            outcome.removed.update(result.removed)
            outcome.counts += result.counts
        place = self._output, self._force
        Writer(self.store, self._manifest, self._choices, finished, outcome, *place).write()
        if waiting := sum(part.rows - part.converted_rows for part in self._manifest.parts):
            outcome.notes.append(f"Not yet converted: {waiting:,}; `deroman run` does that.")
