"""Where an export goes: a data set's folder, or a review sheet alone."""

import re
from collections.abc import Sequence
from pathlib import Path

from deroman.flows.publish.dataset.card import DATA
from deroman.flows.publish.dataset.choices import SPLITS, Choices
from deroman.flows.publish.dataset.finishing import Finished
from deroman.flows.store import Store
from deroman.models.errors import DeromanError
from deroman.normalize.formats.options import TABLE_SUFFIXES
from deroman.normalize.formats.output import check_output
from deroman.normalize.formats.source import format_suffix

CARD = "README.md"
SHEET = "review.csv"

_DATA_FILE = re.compile(rf"(?:{'|'.join(SPLITS)})-\d{{5,}}\.(?:parquet|jsonl)")


def is_sheet(output: Path) -> bool:
    return format_suffix(output) in TABLE_SUFFIXES and not output.is_dir()


def check_destination(store: Store, output: Path, choices: Choices, force: bool) -> None:
    if is_sheet(output) and not choices.review:
        raise DeromanError(
            f"a data set is a folder, but {output} is a table's name; only --review writes a table"
        )
    if output.is_file() and not is_sheet(output):
        raise DeromanError(f"{output} is a file; give a folder's name")
    if store.is_local and Path(store.root).resolve().is_relative_to(output.resolve()):
        raise DeromanError(f"{output} holds the store, which must not be published with the export")
    check_output(output, force=force, source=Path(store.root) if store.is_local else None)


def fetch_data(store: Store, finished: Sequence[Finished], folder: Path, format: str) -> set[str]:
    """Copy the workers' files into the data set, and give their names."""
    (folder / DATA).mkdir()
    for split in SPLITS:
        for number, name in enumerate(
            each.files[split] for each in finished if split in each.files
        ):
            store.fs.get_file(
                store.path(name), str(folder / DATA / f"{split}-{number:05}.{format}")
            )
    return {path.name for path in (folder / DATA).iterdir()}


def remove_older_data(folder: Path, current: set[str]) -> None:
    """An earlier export's files may hold posts that have since been forgotten."""
    for path in (folder / DATA).iterdir():
        if _DATA_FILE.fullmatch(path.name) and path.name not in current:
            path.unlink()
