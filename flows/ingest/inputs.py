"""What a run is given, and which of it the store has yet to read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from deroman.flows.runtime.packs import canonical_lang
from deroman.flows.store import Store
from deroman.flows.store.manifest import KnownInput, Manifest
from deroman.models.errors import DeromanError
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.posts import Piece, pieces
from deroman.normalize.options import Options

Chosen = TypeVar("Chosen", Options, ReadOptions)


@dataclass(frozen=True)
class Input:
    """A file or a folder of posts."""

    path: Path
    source: str | None = None
    """By default, the name of the file or folder."""
    options: Options = field(default_factory=Options)
    read_options: ReadOptions = field(default_factory=ReadOptions)
    unstated: frozenset[str] = frozenset()
    """Fields of the two options for which the store's memory of this input counts first."""


@dataclass(frozen=True)
class NewFile:
    """A file that is new or has changed. One in the inbox has no pieces."""

    name: str
    source: str
    input: int
    size: int
    stamp: str = ""
    pieces: tuple[Piece, ...] = ()


@dataclass
class Survey:
    """What there is to read. `inputs` becomes the manifest's list once that has been read."""

    inputs: list[KnownInput]
    files: list[NewFile] = field(default_factory=list)
    unchanged: int = 0
    failed: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.places: defaultdict[tuple[str, str | None], list[int]] = defaultdict(list)
        for place, known in enumerate(self.inputs):
            self.places[known.source, known.path].append(place)

    def place_of(self, known: KnownInput) -> int:
        """Posts read under other options get a new entry, so that the older ones keep theirs."""
        places = self.places[known.source, known.path]
        if not places or replace(self.inputs[places[-1]], stamps=known.stamps) != known:
            places.append(len(self.inputs))
            self.inputs.append(known)
        return places[-1]


def stamp_of(path: Path) -> str:
    """Changes with the file. Copying tools keep the time of modification, but not of change."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def survey(
    store: Store, manifest: Manifest, inputs: Sequence[Input], inbox: Options | None
) -> Survey:
    """Find the new files, and note in the manifest any new options for inputs that it knows."""
    found = Survey(list(manifest.inputs))
    for given in dict.fromkeys(inputs):
        path = _absolute(given.path)
        try:
            _survey_input(store, manifest, replace(given, path=path), found)
        except (DeromanError, OSError) as error:
            found.failed[printable(path)] = without_name(str(error), str(path))
    for source, files in store.inbox().items():
        earlier = found.places[source, None]
        if inbox or not earlier:
            known = KnownInput(source, None, manifest.number_of(_portable(inbox or Options())))
            found.place_of(known)
        found.files += [NewFile(name, source, earlier[-1], size) for name, size in files.items()]
    return found


def _survey_input(store: Store, manifest: Manifest, given: Input, found: Survey) -> None:
    path = given.path
    source = printable(given.source or path.name or path)
    earlier = found.places[source, printable(path)]
    stated = _portable(given.options)
    options, read_options = stated, given.read_options
    stamps: dict[str, str] = {}
    if earlier:
        latest = found.inputs[earlier[-1]]
        options = _recall(options, manifest.options[latest.options], given.unstated)
        read_options = _recall(read_options, latest.read_options, given.unstated)
        stamps = latest.stamps if read_options == latest.read_options else {}
    known = KnownInput(source, printable(path), manifest.number_of(options), read_options)

    changed, unchanged = _changed_files(store, path, read_options, stamps)
    found.unchanged += unchanged
    if manifest.rebuilding:
        for entry in (found.inputs[place] for place in earlier):
            renewed = _recall(stated, manifest.options[entry.options], given.unstated)
            entry.options = manifest.number_of(renewed)
    elif earlier and not changed and known.options != latest.options:
        latest.options = known.options
        found.notes.append(f"The options of {source} have changed; --rebuild applies them.")
    if changed:
        known.stamps = dict(stamps)
        place = found.place_of(known)
        for file, (stamp, parts) in changed.items():
            size = file.stat().st_size
            found.files.append(NewFile(printable(file), source, place, size, stamp, tuple(parts)))


def _changed_files(
    store: Store, path: Path, options: ReadOptions, stamps: dict[str, str]
) -> tuple[dict[Path, tuple[str, list[Piece]]], int]:
    """Each changed file's stamp and pieces, and how many files are unchanged."""
    if not path.exists():
        raise DeromanError("there is no such file")
    if not path.is_file() and not path.is_dir():
        raise DeromanError("it is a pipe or a device; save the posts to a file first")
    # Stamps come first: a file that grows while it is being split must be read again.
    files = path.rglob("*") if path.is_dir() else [path]
    now = {file: stamp_of(file) for file in files if file.is_file()}
    if stamps.get(printable(path)) == now.get(path, ""):
        return {}, 1
    changed: dict[Path, tuple[str, list[Piece]]] = {}
    unchanged = set()
    own = Path(store.root).resolve() if store.is_local else None  # it may lie in the folder
    for piece in pieces(path, options):
        file = Path(piece.info.location)
        stamp = now.get(file, "")
        if file != path and own and file.resolve().is_relative_to(own):
            continue
        if stamps.get(printable(file)) == stamp:
            unchanged.add(file)
        else:
            changed.setdefault(file, (stamp, []))[1].append(piece)
    if not changed and not unchanged:
        raise DeromanError("it holds no posts")
    return changed, len(unchanged)


def _absolute(path: Path) -> Path:
    """A link keeps its own name, which gives the source and the format."""
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name


def without_name(error: str, name: str) -> str:
    """A failure is shown after its file's name, which a reader's message may start with too."""
    return printable(error).removeprefix(f"{printable(name)}: ")


def printable(name: str | Path) -> str:
    """A file's name may hold bytes that are no text, which JSON and Parquet cannot store."""
    return str(name).encode(errors="backslashreplace").decode()


def _recall(given: Chosen, remembered: Chosen, unstated: frozenset[str]) -> Chosen:
    return replace(given, **{k: v for k, v in vars(remembered).items() if k in unstated})


def _portable(options: Options) -> Options:
    """Options that mean the same from any working directory, and under any of their names."""
    return replace(options, lang=canonical_lang(options.lang))
