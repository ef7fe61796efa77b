"""Where an export goes: a data set's folder, or one table alone."""

import re
from collections.abc import Sequence
from pathlib import Path

from deroman.flows.publish.dataset.choices import SPLITS, Choices
from deroman.flows.publish.dataset.finishing import Finished
from deroman.flows.store import Store
from deroman.models.errors import DeromanError
from deroman.normalize.formats.compression import format_suffix
from deroman.normalize.formats.options import TABLE_SUFFIXES
from deroman.normalize.formats.output import check_apart, check_output

DATA = "data"
CARD = "README.md"
SHEET = "review.csv"
AUTHORS = "authors"

_DATA_FILE = re.compile(rf"(?:{'|'.join(SPLITS)})-\d{{5,}}\.(?:parquet|jsonl)")


def is_table(output: Path) -> bool:
    return format_suffix(output) in TABLE_SUFFIXES and not output.is_dir()


def check_destination(store: Store, output: Path, choices: Choices, force: bool) -> None:
    if is_table(output) and bool(choices.review) == choices.authors:
        raise DeromanError(
            f"a data set is a folder, but {output} is a table's name; only --review or --authors "
            "writes a table, and one at a time"
        )
    if output.is_file() and not is_table(output):
        raise DeromanError(f"{output} is a file; give a folder's name")
    if store.is_local and Path(store.root).resolve().is_relative_to(output.resolve()):
        raise DeromanError(f"{output} holds the store, which must not be published with the export")
    if store.is_local:
        check_apart(Path(store.root), output)
    check_output(output, force=force)


def fetch_data(store: Store, finished: Sequence[Finished], folder: Path, format: str) -> None:
    """Copy the workers' files into the data set."""
    (folder / DATA).mkdir()
    for split in SPLITS:
        for number, name in enumerate(
            each.files[split] for each in finished if split in each.files
        ):
            store.fs.get_file(
                store.path(name), str(folder / DATA / f"{split}-{number:05}.{format}")
            )


def data_files(folder: Path) -> set[Path]:
    """Those that an export writes and a user does not edit, from the folder."""
    found = [path for path in folder.glob(f"{DATA}/*") if _DATA_FILE.fullmatch(path.name)]
    found += [path for end in ("parquet", "jsonl") for path in folder.glob(f"{AUTHORS}.{end}")]
    return {path.relative_to(folder) for path in found}
