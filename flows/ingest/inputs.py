"""What a run is given, and which of it the store has yet to read."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from deroman.flows.ingest.versions import continues, digest_of
from deroman.flows.runtime.packs import canonical_lang, versions_for
from deroman.flows.store import Store
from deroman.flows.store.forgetting import check_source
from deroman.flows.store.manifest import KnownInput, Manifest
from deroman.models.errors import DeromanError
from deroman.normalize.formats.locations import FileInfo, Location, locate, shown
from deroman.normalize.formats.options import CHAT_FORMATS, ReadOptions
from deroman.normalize.formats.posts import Piece, pieces
from deroman.normalize.options import Options

Chosen = TypeVar("Chosen", Options, ReadOptions)

_EXPORT_SUFFIXES = (".json", ".html")
"""An app that exports chats in such files puts its index pages and settings beside them."""


@dataclass(frozen=True)
class Input:
    """A file, a folder or a glob of posts, by its path or URL."""

    path: Path | str
    source: str | None = None
    """By default, the source that already has some of its posts, or else its name."""
    options: Options = field(default_factory=Options)
    read_options: ReadOptions = field(default_factory=ReadOptions)
    unstated: frozenset[str] = frozenset()
    """Fields of the two options for which the store's memory of this input counts first."""


@dataclass(frozen=True)
class Renewal:
    """New options for a rebuild: for all of a store's inputs, or for those of one source."""

    options: Options
    unstated: frozenset[str] = frozenset()
    source: str | None = None

    def apply(self, store: Store, manifest: Manifest) -> None:
        check_source(store, manifest, self.source)
        versions_for(self.options)  # refuses an unknown language
        chosen = [known for known in manifest.inputs if self.source in (None, known.source)]
        _renew(manifest, chosen, portable(self.options), self.unstated)


@dataclass(frozen=True)
class NewFile:
    """A file that is new or has changed. One in the inbox has no pieces."""

    name: str
    size: int
    pieces: tuple[Piece, ...] = ()
    digest: str = ""
    previous: int | None = None
    """The place in `Manifest.files` of what was last read at this path."""
    grew: bool = False
    """Whether it still starts with those bytes."""
    is_reinterpreted: bool = False
    is_former_reading: bool = False
    """A reinterpreted file is also read as before, to find the rows that it is to replace. That
    reading comes right after it in the list."""

    @property
    def info(self) -> FileInfo:
        return self.pieces[0].info


@dataclass
class NewInput:
    """An input with something to read. Its source is empty until its posts have been seen."""

    known: KnownInput
    files: range
    given: Input | None = None
    """None for the inbox."""
    has_unchanged_files: bool = False


@dataclass
class Survey:
    inputs: list[NewInput] = field(default_factory=list)
    files: list[NewFile] = field(default_factory=list)
    unchanged: int = 0
    failed: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, known: KnownInput, files: list[NewFile], given: Input | None = None) -> NewInput:
        numbers = range(len(self.files), len(self.files) + len(files))
        self.inputs.append(NewInput(known, numbers, given))
        self.files += files
        return self.inputs[-1]


def survey(
    store: Store, manifest: Manifest, inputs: Sequence[Input], inbox: Options | None
) -> Survey:
    """Find the new files, and note in the manifest any new options for inputs that it knows."""
    surveyor = _Surveyor(store, manifest)
    found = surveyor.found
    for given in dict.fromkeys(inputs):
        location = absolute(locate(given.path))
        try:
            surveyor.look_at(replace(given, path=location, options=portable(given.options)))
        except (DeromanError, OSError) as error:
            found.failed[name_of(location)] = without_name(str(error), shown(location))
    earlier = {known.source: known for known in manifest.inputs if known.path is None}
    for source, files in store.inbox().items():
        known = earlier.get(source)
        if inbox or not known:
            known = KnownInput(source, None, manifest.number_of(portable(inbox or Options())))
        found.add(known, [NewFile(name, size) for name, size in files.items()])
    return found


class _Surveyor:
    def __init__(self, store: Store, manifest: Manifest) -> None:
        self.found, self._store, self._manifest = Survey(), store, manifest
        # Each under its path with its source, and with None for any source.
        self._inputs: defaultdict[tuple[str | None, str | None], list[KnownInput]]
        self._inputs = defaultdict(list)
        for known in manifest.inputs:
            for source in (known.source, None):
                self._inputs[known.path, source].append(known)
        self._files = {
            (known.path, source): number
            for number, known in enumerate(manifest.files)
            for source in (known.source, None)
        }
        self._seen: set[tuple[str, str | None]] = set()

    def look_at(self, given: Input) -> None:
        manifest, path = self._manifest, name_of(given.path)
        source = printable(given.source) if given.source else None
        known = KnownInput(source or "", path, 0, given.read_options)
        options, earlier = given.options, self._inputs[path, source]
        if earlier:
            known.source = earlier[-1].source
            options = recall(options, manifest.options[earlier[-1].options], given.unstated)
            known.read_options = recall(
                known.read_options, earlier[-1].read_options, given.unstated
            )
        known.options = manifest.number_of(options)

        unchanged = self.found.unchanged
        changed = self._changed_files(given, source, known.read_options)
        if manifest.rebuilding:
            _renew(manifest, earlier, given.options, given.unstated)
        elif earlier and not changed and known.options != earlier[-1].options:
            earlier[-1].options = known.options
            self.found.notes.append(
                f"The options of {known.source} have changed; --rebuild applies them."
            )
        if changed:
            added = self.found.add(known, changed, given)
            added.has_unchanged_files = self.found.unchanged > unchanged

    def _changed_files(
        self, given: Input, source: str | None, options: ReadOptions
    ) -> list[NewFile]:
        location = given.path
        skipped: dict[str, bool] = {}  # whether each is a chat
        if isinstance(location, Path) and location.exists() and not _is_regular(location):
            raise DeromanError("it is a pipe or a device; save the posts to a file first")

        def skip(file: FileInfo) -> bool:
            name = name_of(file.location)
            if file.location != location and self._store.holds(file.location):
                return True
            if (name, source) in self._seen:  # as part of another input
                skipped[name] = False
            else:
                if (number := self._files.get((name, source))) is None:
                    return False
                known = self._manifest.files[number]
                before = self._manifest.inputs[known.input].read_options
                if file.stamp != known.stamp or before != recall(options, before, given.unstated):
                    return False
                skipped[name] = known.is_chat
            return True

        by_file: defaultdict[FileInfo, list[Piece]] = defaultdict(list)
        found = pieces(location, options, skip)
        if not found and not skipped:
            raise DeromanError("it holds no posts")
        chats = [p.info.name for p in found if p.format in CHAT_FORMATS]
        chats += [name for name, is_chat in skipped.items() if is_chat]
        is_export = any(name.endswith(_EXPORT_SUFFIXES) for name in chats)
        for piece in found:
            name = name_of(piece.info.location)
            is_other_page = is_export and not piece.broken and name.endswith(_EXPORT_SUFFIXES)
            if piece.format:
                by_file[piece.info].append(piece)
            elif not piece.is_attachment and not is_other_page:
                self.found.failed[name] = without_name(piece.why_not, shown(piece.info.location))
        self.found.unchanged += len(skipped)
        return [new for some in by_file.values() for new in self._readings(some, source)]

    def _readings(self, some: list[Piece], source: str | None) -> list[NewFile]:
        file, name = some[0].info, name_of(some[0].info.location)
        self._seen.add((name, source))
        new = NewFile(name, file.size, tuple(some), digest_of(file, file.size))
        if (number := self._files.get((name, source))) is None:
            return [new]
        known = self._manifest.files[number]
        new = replace(new, previous=number, grew=continues(file, known))
        if (before := self._manifest.inputs[known.input].read_options) == some[0].read_options:
            return [new]
        new = replace(new, is_reinterpreted=True)
        with suppress(DeromanError):  # the file's new content may be why the options changed
            if former := tuple(replace(p, info=file) for p in pieces(file.location, before)):
                return [new, replace(new, pieces=former, is_former_reading=True)]
        return [new]


def _is_regular(path: Path) -> bool:
    return path.is_file() or path.is_dir()


def absolute(location: Location) -> Location:
    """A link keeps its own name, which gives the source and the format."""
    if isinstance(location, str):
        return location
    is_named = location.name not in ("", "..")
    return location.parent.resolve() / location.name if is_named else location.resolve()


def name_of(location: Location) -> str:
    return printable(shown(location))


def without_name(error: str, name: str) -> str:
    """A failure is shown after its file's name, which a reader's message may start with too."""
    return printable(error).removeprefix(f"{printable(name)}: ")


def printable(name: str) -> str:
    """A file's name may hold bytes that are no text, which JSON and Parquet cannot store."""
    return name.encode(errors="backslashreplace").decode()


def recall(given: Chosen, remembered: Chosen, unstated: frozenset[str]) -> Chosen:
    return replace(given, **{k: v for k, v in vars(remembered).items() if k in unstated})


def _renew(
    manifest: Manifest, inputs: list[KnownInput], options: Options, unstated: frozenset[str]
) -> None:
    """Give these inputs the stated options, for a rebuild."""
    for known in inputs:
        known.options = manifest.number_of(
            recall(options, manifest.options[known.options], unstated)
        )


def portable(options: Options) -> Options:
    """Options that mean the same from any working directory, and under any of their names."""
    return replace(options, lang=canonical_lang(options.lang))
