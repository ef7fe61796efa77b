"""Finding each new post's twin: first in the logs that its file continues, then in its source."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deroman.flows.ingest import signatures as sign
from deroman.flows.ingest.pairing import is_correction, pair
from deroman.flows.ingest.signatures import Rows, Signatures
from deroman.flows.ingest.sources import Placement
from deroman.flows.store.identity import Hashes, mixed
from deroman.flows.store.manifest import KnownFile


class Matcher:
    """Each of its arrays has the stored posts first, and then the new."""

    def __init__(
        self,
        known: list[KnownFile],
        files: dict[int, Placement],
        stored: Signatures,
        new: Signatures,
        places: NDArray[np.int64],
    ) -> None:
        self._files, placed = files, files.values()
        self.posts = sign.concatenated(stored, new)
        self.is_new = np.arange(len(self.posts)) >= len(stored)
        self._places = np.append(np.zeros(len(stored), np.int64), places)
        file_of = np.append(stored["file"], len(known) + np.searchsorted(list(files), new["file"]))

        def of_file(of_known: list[Any], of_new: list[Any]) -> NDArray[Any]:
            return np.array(of_known + of_new)[file_of]

        names = [file.source for file in known] + [file.source for file in placed]
        self.sources = np.unique(names, return_inverse=True)[1][file_of]
        self._logs = of_file([file.log for file in known], [file.log for file in placed])
        self._is_chat = of_file([False] * len(known), [file.is_chat for file in placed])
        self.is_former = of_file([False] * len(known), [file.is_former_reading for file in placed])

        self.stands = ~self.is_new
        """Whether it will be in the store, as a row or a tombstone."""
        self.twins = np.full(len(self.posts), -1)
        """For a new post, the one that it repeats or the stored one that it replaces."""
        self._is_doubted = np.isin(file_of, [entry for file in placed for entry in file.prefixes])
        """Whether a new reading must have it too, if it is a post at all."""
        self._is_confirmed = np.zeros(len(self.posts), bool)

        anchors = sign.anchors(self.posts["id"], self.posts["text"])
        self.shared = sign.have_company(anchors)
        """Whether any other post has its anchor. The rest need no look."""
        rows = self._without_copies(np.flatnonzero(self.is_new))
        self.stands[rows] = ~self.is_former[rows]
        is_read = self.stands & self.is_new
        self._match_in_logs(rows[self.shared[rows]], anchors)
        is_row = ~self.is_new & (self.posts["row"] >= 0)
        self.is_misread = is_row & self._is_doubted & ~self._is_confirmed
        self.stands &= ~self.is_misread
        for who in ("author", "name"):
            self._match_in_sources(is_read, anchors, who)

    def _without_copies(self, rows: Rows) -> Rows:
        """A file may list a post with an id twice."""
        twice = rows[self.shared[rows] & (self.posts["id"][rows] != 0)]
        posts = self.posts.take(twice)
        keys = mixed(sign.fingerprints(posts), posts["author"], posts["file"])
        return rows[~np.isin(rows, twice[sign.ordinals(keys) > 0])]

    def _match_in_logs(self, rows: Rows, anchors: Hashes) -> None:
        """File after file, so that each also meets the posts that those before it have added."""
        pool = np.flatnonzero(self.shared)
        keys = mixed(self._logs[pool], anchors[pool])
        order = np.argsort(keys)
        pool, keys = pool[order], keys[order]
        is_ready = ~self.is_new
        numbers, starts = np.unique(self.posts["file"][rows], return_index=True)
        readings = dict(zip(numbers.tolist(), np.split(rows, starts[1:]), strict=False))
        # A former reading must meet the rows before the new one has replaced them.
        for number in sorted(readings, key=lambda n: not self._files[n].is_former_reading):
            file, ours = self._files[number], readings[number]
            waiting = ours
            if file.new_from is not None:
                is_old = self._places[ours] < file.new_from
                waiting = ours[is_old | sign.is_placed(self.posts.take(ours))]
            for log in file.logs:
                wanted = mixed(np.full(len(waiting), log), anchors[waiting])
                theirs = np.sort(pool[_spans(keys, wanted)])
                if len(theirs := theirs[is_ready[theirs] & self.stands[theirs]]):
                    places = pair(self.posts.take(waiting), self.posts.take(theirs), file)
                    self._settle(waiting[places >= 0], theirs[places[places >= 0]], file)
                    waiting = waiting[places < 0]
            is_ready[ours] = True

    def _settle(self, ours: Rows, theirs: Rows, file: Placement) -> None:
        if file.is_former_reading:
            self._is_doubted[theirs] = True
            return
        self._is_confirmed[theirs] = True
        new, old = self.posts.take(ours), self.posts.take(theirs)
        replaces = is_correction(new, old, file) & (old["row"] >= 0)
        self.stands[np.where(replaces, theirs, ours)] = False
        self.twins[ours] = np.where(replaces & self.is_new[theirs], self.twins[theirs], theirs)

    def _match_in_sources(self, is_read: NDArray[np.bool_], anchors: Hashes, who: str) -> None:
        """In other files of its source, a post is known only by an id or a time, and its author.

        People send the same to several chats at once, so there the time is not enough.
        """
        is_open = self.stands & self.is_new & (self.twins < 0) & self.shared
        is_open &= (self.posts["id"] != 0) | (~self._is_chat & (who == "author"))
        is_open &= sign.is_placed(self.posts)
        near = np.flatnonzero(pc.is_in(anchors, pa.array(anchors[is_open])))
        near = near[is_read[near] | self.stands[near]]
        posts, is_open = self.posts.take(near), is_open[near]
        words = mixed(self.sources[near], posts["id"], posts["text"], posts[who])
        times, has_id = sign.as_read(posts), posts["id"] != 0
        # An id is enough where one of the copies has no time.
        times[has_id & np.isin(words, words[has_id & (times == 0)])] = 0
        keys = mixed(words, times)
        ours = np.flatnonzero(is_read[near])
        ours = ours[np.argsort(is_open[ours], kind="stable")]
        numbers = sign.ordinals(mixed(keys[ours], posts["file"][ours]))
        ours, numbers = ours[is_open[ours]], numbers[is_open[ours]]
        theirs = np.flatnonzero(self.stands[near] & ~is_open)
        places = sign.paired(keys[ours], keys[theirs], numbers)
        self.twins[near[ours[places >= 0]]] = near[theirs[places[places >= 0]]]
        is_repeat = (places >= 0) | (sign.ordinals(mixed(keys[ours], numbers)) > 0)
        self.stands[near[ours[is_repeat]]] = False


def _spans(keys: Hashes, wanted: Hashes) -> Rows:
    """The places in sorted keys of all that are wanted."""
    wanted = np.sort(wanted)
    wanted = wanted[np.append(True, np.diff(wanted) != 0)[: len(wanted)]]
    starts, ends = np.searchsorted(keys, wanted, "left"), np.searchsorted(keys, wanted, "right")
    sizes = ends - starts
    offsets: Rows = np.repeat(ends - np.cumsum(sizes), sizes)
    return offsets + np.arange(len(offsets))
