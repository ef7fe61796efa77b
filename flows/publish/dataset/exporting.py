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
from deroman.flows.publish.dataset import authors, destination, review
from deroman.flows.publish.dataset.card import card
from deroman.flows.publish.dataset.choices import SPLITS, Choices
from deroman.flows.publish.dataset.finishing import Finished, FinishJob
from deroman.flows.publish.dataset.labels import Labels
from deroman.flows.publish.dataset.outcome import Outcome
from deroman.flows.publish.dataset.pairing import Pairs
from deroman.flows.publish.dataset.preparing import NAMES_FILE, Prepared, PrepareJob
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
from deroman.models.errors import DeromanError
from deroman.models.pack import load_pack, resolve
from deroman.normalize.formats.compression import format_suffix
from deroman.normalize.formats.options import TABLE_SUFFIXES
from deroman.normalize.formats.output import new_file, new_folder
from deroman.normalize.formats.tables.writers import write_table, write_tables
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
        self._options = contents.options_at_hand(manifest)
        self.outcome = Outcome()

    def prepare_jobs(self) -> list[PrepareJob]:
        names, chats = contents.read_people(self.store, self._parts)
        self.store.write_table(NAMES_FILE, names)
        sources = SourceNames(Masker(Names(names), {}), Pseudonyms.of(self.store), chats)
        self.outcome.sources = sources.shown({known.source for known in self._manifest.inputs})
        return [
            PrepareJob(
                tuple(p.name for p in group), self._choices, self._options, self.outcome.sources
            )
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
        if not destination.is_table(self._output):
            self._write_data_set(finished)
        elif self._choices.review:
            self._write_sheet(finished, self._output, self._output)
        else:
            self._write_authors(finished, self._output, self._output)
        if waiting := sum(part.rows - part.converted_rows for part in self._manifest.parts):
            outcome.notes.append(f"Not yet converted: {waiting:,}; `deroman run` does that.")

    def _write_data_set(self, finished: Sequence[Finished]) -> None:
        choices, outcome, output = self._choices, self.outcome, self._output
        sizes = ", ".join(f"{split} {posts:,}" for split, posts in outcome.splits.items())
        outcome.notes.append(f"Wrote {output}: {sizes}.")
        with new_folder(output, force=self._force) as folder:
            destination.fetch_data(self.store, finished, folder, choices.format)
            text = card(outcome, choices, contents.packs_at_hand(self._manifest))
            (folder / destination.CARD).write_text(text, "utf-8")
            if choices.review:
                self._write_sheet(finished, folder / destination.SHEET, output / destination.SHEET)
            if choices.authors:
                name = f"{destination.AUTHORS}.{choices.format}"
                self._write_authors(finished, folder / name, output / name)
            written = destination.data_files(folder)
        # An earlier export's files may hold people who have since been forgotten.
        for older in destination.data_files(output) - written:
            (output / older).unlink()
        for split, share in zip(SPLITS, choices.shares, strict=True):
            if share and split not in outcome.splits:
                outcome.notes.append(f"No author fell into {split}, so there is no such split.")
        published = outcome.by("source")
        for source, name in sorted(outcome.sources.items()):
            if name != source and name in published:
                outcome.notes.append(f"The name {source!r} may be private: it is shown as {name}.")

    def _write_sheet(self, finished: Sequence[Finished], path: Path, shown: Path) -> None:
        candidates = pa.concat_tables(self.store.read_table(f.candidates) for f in finished)
        if not len(candidates):
            limit = f"{review.MAX_CHARACTERS:,} characters"
            raise DeromanError(f"no post to review: all are verified, or have over {limit}")
        size, pseudonyms = self._choices.review, Pseudonyms.of(self.store)
        sheet = review.review_sheet(candidates, size, self._options, pseudonyms)
        write_table(path, sheet, force=self._force)
        self.outcome.notes.append(
            f"Wrote {shown}: correct the `reference` of {len(sheet):,} posts, "
            "and give it to `deroman correct`."
        )
        if len(sheet["lang"].unique()) > 1:
            self.outcome.notes.append("It mixes languages; to train one pack, choose with --lang.")

    def _write_authors(self, finished: Sequence[Finished], path: Path, shown: Path) -> None:
        published = pa.concat_tables(self.store.read_table(each.authors) for each in finished)
        if not len(published):
            raise DeromanError("--authors: none of these posts has an author")
        tables = authors.authors_tables(self.store, self._parts, published)
        with new_file(path, force=self._force) as sink:
            write_tables(sink, TABLE_SUFFIXES[format_suffix(path)], authors.AUTHORS, tables)
        self.outcome.notes.append(f"Wrote {shown}: how each author spells.")
