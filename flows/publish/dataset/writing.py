"""Writes what an export's jobs have made to where the user asked for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from deroman.flows.publish import contents
from deroman.flows.publish.dataset import authors, destination, review
from deroman.flows.publish.dataset.card import card
from deroman.flows.publish.dataset.choices import SPLITS, Choices
from deroman.flows.publish.dataset.finishing import Finished
from deroman.flows.publish.dataset.outcome import Outcome
from deroman.flows.publish.privacy.pseudonyms import Pseudonyms
from deroman.flows.store import Store
from deroman.flows.store.manifest import Manifest
from deroman.models.errors import DeromanError
from deroman.normalize.formats.compression import format_suffix
from deroman.normalize.formats.options import TABLE_SUFFIXES
from deroman.normalize.formats.output import new_file, new_folder
from deroman.normalize.formats.tables.writers import write_table, write_tables


@dataclass(frozen=True)
class Writer:
    store: Store
    manifest: Manifest
    choices: Choices
    finished: Sequence[Finished]
    outcome: Outcome
    output: Path
    force: bool

    def write(self) -> None:
        if not destination.is_table(self.output):
            self._write_data_set()
        elif self.choices.review:
            self._write_sheet(self.output, self.output)
        else:
            self._write_authors(self.output, self.output)

    def _write_data_set(self) -> None:
        choices, outcome, output = self.choices, self.outcome, self.output
        sizes = ", ".join(f"{split} {posts:,}" for split, posts in outcome.splits.items())
        outcome.notes.append(f"Wrote {output}: {sizes}.")
        with new_folder(output, force=self.force) as folder:
            destination.fetch_data(self.store, self.finished, folder, choices.format)
            text = card(outcome, choices, contents.packs_at_hand(self.manifest))
            (folder / destination.CARD).write_text(text, "utf-8")
            if choices.review:
                self._write_sheet(folder / destination.SHEET, output / destination.SHEET)
            if choices.authors:
                name = f"{destination.AUTHORS}.{choices.format}"
                self._write_authors(folder / name, output / name)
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

    def _write_sheet(self, path: Path, shown: Path) -> None:
        candidates = pa.concat_tables(self.store.read_table(f.candidates) for f in self.finished)
        if not len(candidates):
            limit = f"{review.MAX_CHARACTERS:,} characters"
            raise DeromanError(f"no post to review: all are verified, or have over {limit}")
        chosen = review.most_useful(candidates, self.choices.review)
        chosen = review.with_stored_words(self.store, self.manifest, chosen)
        options = contents.options_at_hand(self.manifest)
        sheet = review.review_sheet(chosen, options, Pseudonyms.of(self.store))
        write_table(path, sheet, force=self.force)
        self.outcome.notes.append(
            f"Wrote {shown}: correct the `reference` of {len(sheet):,} posts, "
            "and give it to `deroman correct`."
        )
        if len(sheet["lang"].unique()) > 1:
            self.outcome.notes.append("It mixes languages; to train one pack, choose with --lang.")

    def _write_authors(self, path: Path, shown: Path) -> None:
        published = pa.concat_tables(self.store.read_table(each.authors) for each in self.finished)
        if not len(published):
            raise DeromanError("--authors: none of these posts has an author")
        parts = contents.converted_parts(self.store, self.manifest)
        tables = authors.authors_tables(
            self.store, parts, published, contents.packs_at_hand(self.manifest)
        )
        with new_file(path, force=self.force) as sink:
            write_tables(sink, TABLE_SUFFIXES[format_suffix(path)], authors.AUTHORS, tables)
        self.outcome.notes.append(f"Wrote {shown}: how each author spells.")
