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
from deroman.flows.publish.dataset.card import card
from deroman.flows.publish.dataset.choices import SPLITS, Choices
from deroman.flows.publish.dataset.finishing import Finished, FinishJob
from deroman.flows.publish.dataset.outcome import Outcome
from deroman.flows.publish.dataset.pairing import Pairs
from deroman.flows.publish.dataset.preparing import Prepared, PrepareJob
from deroman.flows.publish.privacy.chats import chat_members
from deroman.flows.publish.privacy.pseudonyms import Pseudonyms
from deroman.flows.runtime.client_only import ClientOnly
from deroman.flows.runtime.summary import Summary
from deroman.flows.services import Services
from deroman.flows.services import services as new_services
from deroman.flows.store import Store
from deroman.flows.store.layout import NORMALIZED, WORK
from deroman.flows.store.manifest import Manifest, Part
from deroman.models.errors import DeromanError
from deroman.models.pack import load_pack, resolve
from deroman.normalize.formats.output import new_folder
from deroman.normalize.formats.tables.writers import write_table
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
    """Write a data set into the folder `output`, or just the review sheet if that is a table."""
    store = store if isinstance(store, Store) else Store(store)
    choices = choices or Choices()
    contents.check_sources(store.manifest(), choices.named)
    destination.check_destination(store, output, choices, force)
    if choices.review > review.MOST_POSTS:
        raise DeromanError(f"a review sheet holds at most {review.MOST_POSTS:,} posts")
    with store.lock(), _scratch(store), shown() if progress else nullcontext():
        manifest = store.manifest()
        parts = contents.converted_parts(store, manifest)
        choices = replace(choices, langs=_language_codes(choices.langs, parts))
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
    stored = {version.rpartition("-")[0] for part in parts for version in part.packs}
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
        names = [f"{NORMALIZED}/{part.name}" for part in self._parts]
        members = chat_members(self.store, names, self._choices.named)
        return [
            PrepareJob(tuple(part.name for part in group), self._choices, members)
            for group in grouped(self._parts, _size, JOB_BYTES)
        ]

    def remaining(self, prepared: Sequence[Prepared]) -> list[Prepared]:
        for each in prepared:
            self.outcome.removed.update(each.removed)
        if not (kept := [each for each in prepared if each.rows]):
            raise DeromanError(f"no post is left to export. {self.outcome.losses()}")
        return kept

    def finish_jobs(self, prepared: Sequence[Prepared], pairs: Sequence[Pairs]) -> list[FinishJob]:
        choices, files = self._choices, tuple(each.file for each in prepared)
        format = None if destination.is_sheet(self._output) else choices.format
        candidates = review.candidates_for(choices.review) if choices.review else 0
        share = candidates / sum(each.rows for each in prepared)
        return [
            FinishJob(number, files, tuple(pairs), format, ceil(share * each.rows))
            for number, each in enumerate(prepared)
        ]

    def write(self, finished: Sequence[Finished]) -> None:
        for result in finished:
            self.outcome.removed.update(result.removed)
            self.outcome.counts += result.counts
        if destination.is_sheet(self._output):
            self._write_sheet(finished, self._output, self._output)
        else:
            self._write_data_set(finished)
        if waiting := sum(part.rows - part.converted_rows for part in self._manifest.parts):
            self.outcome.notes.append(f"Not yet converted: {waiting:,}; `deroman run` does that.")

    def _write_data_set(self, finished: Sequence[Finished]) -> None:
        choices, outcome = self._choices, self.outcome
        sizes = ", ".join(f"{split} {posts:,}" for split, posts in outcome.splits.items())
        outcome.notes.append(f"Wrote {self._output}: {sizes}.")
        with new_folder(self._output, force=self._force, source=None) as folder:
            written = destination.fetch_data(self.store, finished, folder, choices.format)
            text = card(outcome, choices, contents.packs_at_hand(self._manifest))
            (folder / destination.CARD).write_text(text, "utf-8")
            if choices.review:
                name = destination.SHEET
                self._write_sheet(finished, folder / name, self._output / name)
        destination.remove_older_data(self._output, written)
        for split, share in zip(SPLITS, choices.shares, strict=True):
            if share and split not in outcome.splits:
                outcome.notes.append(f"No author fell into {split}, so there is no such split.")

    def _write_sheet(self, finished: Sequence[Finished], path: Path, shown: Path) -> None:
        candidates = pa.concat_tables(self.store.read_table(f.candidates) for f in finished)
        if not len(candidates):
            raise DeromanError(f"no post to review: all have over {review.LONGEST:,} characters")
        sheet = review.review_sheet(candidates, self._choices.review)
        write_table(path, sheet, force=self._force)
        self.outcome.notes.append(
            f"Wrote {shown}: correct the `reference` of {len(sheet):,} posts."
        )
        if len(sheet["lang"].unique()) > 1:
            self.outcome.notes.append("It mixes languages; to train one pack, choose with --lang.")
