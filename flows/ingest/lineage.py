"""Which stored logs a new file continues. A name is no evidence of that; bytes and posts are."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePath

from deroman.flows.ingest.inputs import NewFile, NewInput, Survey
from deroman.flows.ingest.overlaps import Overlap
from deroman.flows.ingest.reading import Contents
from deroman.flows.ingest.versions import continues, is_gone
from deroman.flows.store.manifest import KnownFile

MIN_AGREEMENT = 0.75
"""Two exports agree on so much of the stretch that both cover. The rest was edited or deleted."""
MIN_RUN = 10
"""So many shared posts are no coincidence, nor a few messages forwarded to two chats."""

_PARTITION = re.compile(r"[^/\\]+=[^/\\]*(?=[/\\])")


@dataclass
class Links:
    entry: int | None = None
    """The known file that it is, perhaps renamed or grown."""
    settled: int | None = None
    """That file, or the one that it is an edited version of."""
    prefixes: list[int] = field(default_factory=list)
    """Known files whose every byte it holds. A row of theirs that it lacks was misread."""
    others: list[int] = field(default_factory=list)
    """What it overlaps, the closest first: logs, and new files as in `Overlap.other`."""
    new_from: int | None = None
    """Where a log was cut at its start, the place in the file after its old end."""


def is_same_log(overlap: Overlap, ours: Contents, their_posts: int) -> bool:
    """Whether the shared posts are as two stretches of one log would have them."""
    shared, count = overlap.shared, ours.posts
    if overlap.same_author < shared:
        # A renamed contact, or else other people who use the same words.
        is_longer = overlap.same_author > 0 and count > their_posts
        if not is_longer and not (shared >= MIN_RUN and (ours.is_chat or overlap.same_author)):
            return False

    def fills(stretch: int) -> bool:
        return shared >= MIN_AGREEMENT * stretch

    is_at_an_end = overlap.low == 0 or overlap.high == count - 1
    return (
        (shared > 1 and fills(min(count, their_posts)))
        or (overlap.has_last and fills(overlap.high + 1))
        or (overlap.has_first and fills(count - overlap.low))
        or (shared >= MIN_RUN and is_at_an_end and fills(overlap.high - overlap.low + 1))
    )


class Lineage:
    def __init__(
        self,
        known: list[KnownFile],
        survey: Survey,
        contents: dict[int, Contents],
        overlaps: dict[int, list[Overlap]],
    ) -> None:
        """`contents` has the files that could be read."""
        self._known, self._files = known, survey.files
        self._contents, self._overlaps = contents, overlaps
        self._inputs = {number: given for given in survey.inputs for number in given.files}
        self._logs: defaultdict[int, list[int]] = defaultdict(list)
        """Each log's known files that have a digest."""
        self._latest: dict[int, KnownFile] = {}
        self._alike: defaultdict[object, list[int]] = defaultdict(list)
        for number, entry in enumerate(known):
            self._logs[entry.log] += [number] if entry.digest else []
            if entry.posts or entry.log == number:
                self._latest[entry.log] = entry
            for key in filter(None, (entry.chat, *_likenesses(entry))):
                self._alike[key].append(number)
        self._is_gone = cache(lambda entry: is_gone(known[entry]))
        self._taken: set[int] = set()
        """Known files that a new one has taken the place of, so that no other can."""
        self._new_chats: dict[tuple[str, str | None], int] = {}

    def links(self) -> dict[int, Links]:
        found = {
            number: Links()
            for number, contents in self._contents.items()
            if contents.posts and self._files[number].pieces
            if not self._files[number].is_former_reading
        }
        # The better a claim to a log, the earlier it is made.
        for step in (self._by_own_bytes, self._by_other_bytes, self._by_path, self._by_posts):
            for number, links in found.items():
                step(number, self._files[number], links)
        return found

    def _adopt(self, links: Links, entry: int) -> None:
        links.entry = links.settled = entry
        links.prefixes.append(entry)
        links.others.append(self._known[entry].log)
        self._taken.add(entry)

    def _by_own_bytes(self, number: int, file: NewFile, links: Links) -> None:
        if file.grew and file.previous is not None:
            self._adopt(links, file.previous)

    def _by_other_bytes(self, number: int, file: NewFile, links: Links) -> None:
        """A file that was moved, and may have grown since; or a longer copy of one."""
        if links.entry is not None:
            return
        logs = [o.other for o in self._overlaps[number] if o.other >= 0]
        dated = {o.other for o in self._overlaps[number] if o.basis == "time"}
        candidates = self._alike[file.size, file.digest] + [e for g in logs for e in self._logs[g]]
        for entry in dict.fromkeys(candidates):
            known = self._known[entry]
            is_free = links.entry is None and entry not in self._taken and self._is_gone(entry)
            if (is_free or known.log in dated) and self._is_prefix(number, entry):
                if is_free:
                    self._adopt(links, entry)
                else:
                    links.prefixes.append(entry)
                    links.others.append(known.log)

    def _is_prefix(self, number: int, entry: int) -> bool:
        file, known = self._files[number], self._known[entry]
        if entry == file.previous or not known.posts or not self._may_join(number, known):
            return False
        if known.path and _PARTITION.findall(known.path) != _PARTITION.findall(file.name):
            return False
        # Today's file may repeat a short one that has been cleared away, or rotated long ago.
        is_twin = known.size == file.size and known.source == self._inputs[number].known.source
        is_doubtful = is_twin or (known.path is None and file.previous is not None)
        if is_doubtful and known.posts < MIN_RUN and _age(known.stamp) != _age(file.info.stamp):
            return False
        return continues(file.info, known)

    def _by_path(self, number: int, file: NewFile, links: Links) -> None:
        """A file that was edited or trimmed, unlike one that was replaced, keeps most posts."""
        if links.entry is not None or file.previous is None or file.previous in self._taken:
            return
        known, contents = self._known[file.previous], self._contents[number]
        readings = [number, number + 1] if file.is_reinterpreted else [number]
        shared = max(
            (
                overlap.shared
                for reading in readings
                for overlap in self._overlaps[reading]
                if overlap.basis == "path" and overlap.other == known.log
            ),
            default=0,
        )
        end = contents.earlier_end
        is_trimmed = 0 < end < known.posts and shared >= MIN_AGREEMENT * end
        if is_trimmed or 2 * shared > min(contents.posts, known.posts):
            links.others.append(known.log)
            links.settled = file.previous
            links.new_from = end if is_trimmed else None
            self._taken.add(file.previous)

    def _by_posts(self, number: int, file: NewFile, links: Links) -> None:
        contents, given = self._contents[number], self._inputs[number]
        for overlap in sorted(self._overlaps[number], key=lambda overlap: -overlap.shared):
            if overlap.other < 0:
                is_linked = self._continues_new_file(number, overlap)
            elif not self._may_join(number, latest := self._latest[overlap.other]):
                continue
            elif overlap.basis == "time":
                is_near = latest.source == given.known.source and overlap.shared >= MIN_RUN
                is_linked = is_near or is_same_log(overlap, contents, latest.posts)
            else:
                is_open = overlap.basis == "text" and links.settled is None
                is_linked = is_open and self._replaces(number, overlap, latest)
            if is_linked:
                links.others.append(overlap.other)
        chat = chat_of(contents)
        keys = [(PurePath(file.name).name, file.size), _age(file.info.stamp)]
        moved = (e for key in keys for e in self._alike[key] if self._is_gone(e))
        for entry in (*self._alike[chat], *moved):
            if self._may_join(number, self._known[entry]):
                links.others.append(self._known[entry].log)
        if (
            chat
            and (twin := self._new_chats.setdefault((chat, stated_source(given)), number)) != number
        ):
            links.others.append(~twin)
        links.others = list(dict.fromkeys(links.others))

    def _continues_new_file(self, number: int, overlap: Overlap) -> bool:
        ours, theirs = self._contents[number], self._contents[~overlap.other]
        given, other = self._inputs[number], self._inputs[~overlap.other]
        if _are_apart(chat_of(ours), chat_of(theirs)) or not self._files[~overlap.other].pieces:
            return False
        if stated_source(given) not in (None, other.known.source):
            return False
        is_near = given is other or given.known.source == other.known.source != ""
        return (is_near and overlap.shared >= MIN_RUN) or is_same_log(overlap, ours, theirs.posts)

    def _replaces(self, number: int, overlap: Overlap, latest: KnownFile) -> bool:
        """Equal words without a time are the same posts only if their old file is gone."""
        file, count = self._files[number], self._contents[number].posts
        if latest.digest:
            entries = self._logs[overlap.other]
            is_namesake = file.name.startswith(f"{latest.path}.")  # as when it was compressed
            is_alike = 2 * overlap.shared > max(count, latest.posts)
            if not is_alike or not (is_namesake or overlap.shared >= MIN_RUN):
                return False
            if is_moved := self._taken.isdisjoint(entries) and all(map(self._is_gone, entries)):
                self._taken.update(entries)
            return is_moved
        # Nothing but a name is known of where these posts came from.
        names = PurePath(file.name).parts
        if self._alike[latest.log, None]:
            is_moved = any(map(self._is_gone, self._alike[latest.log, names[-1]]))
        else:
            is_moved = latest.source in (self._inputs[number].known.source, *names)
        return is_moved and 2 * overlap.shared > min(count, latest.posts)

    def _may_join(self, number: int, known: KnownFile) -> bool:
        is_allowed = (
            stated_source(self._inputs[number]) in (None, known.source) and not known.is_inbox
        )
        return is_allowed and not _are_apart(known.chat, chat_of(self._contents[number]))


def chat_of(contents: Contents) -> str | None:
    return contents.chats[0] if len(contents.chats) == 1 else None


def is_other_chat(known: KnownFile, contents: Contents) -> bool:
    """For a file that shares no log with the one it replaced. A rotated log starts later."""
    if (chat := chat_of(contents)) and known.chat:
        return chat != known.chat
    return known.is_chat and contents.is_chat and 0 < contents.earliest < known.latest


def _are_apart(chat: str | None, other: str | None) -> bool:
    return bool(chat and other and chat != other)


def stated_source(given: NewInput) -> str | None:
    return given.known.source if given.given and given.given.source else None


def _age(stamp: str) -> str:
    """A stamp's size and time of modification, which a file keeps when it is moved."""
    return " ".join(stamp.split()[:2])


def _likenesses(known: KnownFile) -> list[object]:
    """What to look a file up by. Store format 1 kept only its path and stamp."""
    if known.digest or not known.path:
        return [(known.size, known.digest)]
    name = PurePath(known.path).name
    return [(name, known.size), _age(known.stamp), (known.log, name), (known.log, None)]
