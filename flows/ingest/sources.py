"""Enter a run's inputs and files in the manifest, each under the source that it belongs to."""

import glob
import itertools
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from deroman.flows.ingest.inputs import NewFile, NewInput, Survey, recall
from deroman.flows.ingest.lineage import Links, chat_of, is_other_chat, stated_source
from deroman.flows.ingest.reading import Contents
from deroman.flows.store.manifest import KnownFile, Manifest


@dataclass(frozen=True)
class Placement:
    """Where a new file's posts go, and which stored ones they may be."""

    source: str
    input: int
    entry: int
    """Places in `Manifest.inputs` and `Manifest.files`."""
    log: int
    logs: tuple[int, ...] = ()
    prefixes: tuple[int, ...] = ()
    new_from: int | None = None
    """As in `Links`."""
    is_chat: bool = False
    is_reinterpreted: bool = False
    is_former_reading: bool = False


class Registrar:
    def __init__(
        self,
        manifest: Manifest,
        survey: Survey,
        contents: dict[int, Contents],
        links: dict[int, Links],
    ) -> None:
        self._manifest, self._survey = manifest, survey
        self._contents, self._links = contents, links
        self._kept = {found.entry for found in links.values()}
        self._inputs = {(known.source, known.path): n for n, known in enumerate(manifest.inputs)}
        self._latest = {known.path: n for n, known in enumerate(manifest.inputs)}
        self._inboxes = {
            known.source: n for n, known in enumerate(manifest.files) if known.is_inbox
        }
        self._names = {k.source for k in manifest.files if k.posts or k.is_inbox}
        self._names |= {given.known.source for given in survey.inputs}
        self.placements: dict[int, Placement] = {}
        self.notes: list[str] = []
        for given in survey.inputs:
            if numbers := [number for number in given.files if number in contents]:
                place = self._place_of(given, numbers)
                for number in numbers:
                    self.placements[number] = self._enter(number, place)

    def _logs(self, number: int) -> list[int]:
        """The logs that a file overlaps, as far as they have been entered."""
        logs: list[int] = []
        for other in self._links.get(number, Links()).others:
            if other >= 0:
                logs.append(other)
            elif placement := self.placements.get(~other):
                logs += placement.logs
        return list(dict.fromkeys(logs))

    def _place_of(self, given: NewInput, numbers: list[int]) -> int:
        """Posts read under other options get a new entry, so that the older ones keep theirs."""
        manifest, known = self._manifest, replace(given.known)
        if given.given and (not known.source or self._was_overwritten(given, numbers[0])):
            files = [number for number in numbers if number in self._links]
            homes = [manifest.files[logs[0]] for logs in map(self._logs, files) if logs]
            source, count = [*Counter(home.source for home in homes).most_common(1), ("", 0)][0]
            if 2 * count > len(files):
                known.source = source
                earlier = next(k for k in reversed(manifest.inputs) if k.source == source)
                options = manifest.options[earlier.options]
                options = recall(given.given.options, options, given.given.unstated)
                known.options = manifest.number_of(options)
                self.notes.append(f"{known.path} continues the source {source}.")
            else:
                known.source = self._new_name(known.path or "")
        place = self._inputs.get((known.source, known.path))
        # The last entry for a path is the one that a later run recalls.
        is_latest = not known.path or stated_source(given) or place == self._latest.get(known.path)
        if place is None or manifest.inputs[place] != known or not is_latest:
            place = self._inputs[known.source, known.path] = len(manifest.inputs)
            manifest.inputs.append(known)
            self._latest[known.path] = place
        return place

    def _was_overwritten(self, given: NewInput, number: int) -> bool:
        """Whether an input of one file now holds another chat, as when two are unpacked in turn."""
        file, known = self._survey.files[number], self._manifest.files
        if file.previous is None or file.name != given.known.path or stated_source(given):
            return False
        is_ours = any(known[log].source == given.known.source for log in self._logs(number))
        return not is_ours and is_other_chat(known[file.previous], self._contents[number])

    def _new_name(self, path: str) -> str:
        """Its own name, after as many of its folders as it takes to differ from other sources."""
        parts = [part for part in re.split(r"[/\\]", path.partition("::")[0]) if part]
        if not Path(path).exists():
            parts = list(itertools.takewhile(lambda part: not glob.has_magic(part), parts))
        names = itertools.chain(
            ("/".join(parts[-count:]) for count in range(1, len(parts) + 1)),
            (f"{path} ({number})" for number in itertools.count(2)),
        )
        name = next(name for name in names if name not in self._names)
        if parts and name != parts[-1]:
            self.notes.append(f"{path} is the source {name}, as {parts[-1]} has other posts.")
        self._names.add(name)
        return name

    def _enter(self, number: int, place: int) -> Placement:
        file, contents = self._survey.files[number], self._contents[number]
        if file.is_former_reading:
            return replace(self.placements[number - 1], is_former_reading=True)
        links, logs = self._links.get(number, Links()), self._logs(number)
        source = self._manifest.inputs[place].source
        entry = self._entry_of(file, contents, links, logs, KnownFile(source, place, 0))
        known = self._manifest.files[entry]
        known.input = place
        foreign = [log for log in logs if self._manifest.files[log].source != known.source]
        if links.settled is not None:
            # Two sources that are there stay apart, even if they grow alike.
            bridged = self._manifest.files[links.settled].bridged
            logs = [log for log in logs if log not in foreign or log in bridged]
        known.bridged = [log for log in logs if log in foreign]
        logs = list(dict.fromkeys([known.log, *logs])) if file.pieces else []
        return Placement(
            *(known.source, place, entry, known.log),
            tuple(logs),
            tuple(e for e in links.prefixes if self._manifest.files[e].log in logs),
            links.new_from,
            contents.is_chat,
            file.is_reinterpreted,
        )

    def _entry_of(
        self, file: NewFile, contents: Contents, links: Links, logs: list[int], new: KnownFile
    ) -> int:
        files = self._manifest.files
        if not file.pieces:
            if new.source not in self._inboxes:
                self._inboxes[new.source] = len(files)
                files.append(replace(new, log=len(files), is_inbox=True))
            return self._inboxes[new.source]
        if file.previous is not None and file.previous not in self._kept:
            if not contents.posts:  # it may be about to be written again
                files[file.previous].stamp = file.info.stamp
                return file.previous
            files[file.previous].path = None
        if (entry := links.entry) is None:
            entry = len(files)
            source = files[logs[0]].source if logs else new.source
            files.append(replace(new, source=source, log=logs[0] if logs else entry))
        known = files[entry]
        known.path, known.stamp, known.chat = file.name, file.info.stamp, chat_of(contents)
        known.size, known.digest, known.posts = file.size, file.digest, contents.posts
        known.is_chat, known.latest = contents.is_chat, contents.latest
        known.first, known.last, known.ending = contents.first, contents.last, contents.ending
        return entry
