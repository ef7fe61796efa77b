"""One author's habits, read as the way in which they type one language."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from deroman.models.channel.origins import Origin, origin
from deroman.models.channel.schools import Event
from deroman.models.pack import Pack
from deroman.normalize.adaptation.counts import OWN_STYLE

_MIN_COUNT, _MIN_SHARE = 0.5, 0.05


class Spelling(NamedTuple):
    """`native` is empty for an unwritten vowel, and `typed` for a letter that is dropped."""

    native: str
    typed: str
    share: float  # of the author's uses of the letter
    origin: Origin


class Profile(NamedTuple):
    pack: Pack
    style: str
    counts: dict[Event, float]

    @classmethod
    def of(cls, habits: pa.Table | None, packs: Sequence[Pack]) -> "Profile | None":
        """In their own alphabet if they have one, or else as they have written the most."""
        by_lang = {pack.lang: pack for pack in packs}
        found: dict[tuple[str, str], dict[Event, float]] = defaultdict(dict)
        for row in habits.to_pylist() if habits else ():
            if row["lang"] in by_lang and not row["native"].startswith("<"):
                found[row["lang"], row["style"]][row["native"], row["typed"]] = row["count"]
        if not found:
            return None
        lang, style = max(found, key=lambda x: (x[1] == OWN_STYLE, sum(found[x].values())))
        return cls(by_lang[lang], style, found[lang, style])

    def spellings(self) -> list[Spelling]:
        """In the order of the alphabet, and each letter's commonest first."""
        totals: dict[str, float] = defaultdict(float)
        for (native, _), count in self.counts.items():
            totals[native] += count
        found = [
            Spelling(native, typed, count / totals[native], origin(self.pack, native, typed))
            for (native, typed), count in self.counts.items()
            if (native or typed) and count >= max(_MIN_COUNT, _MIN_SHARE * totals[native])
        ]
        return sorted(found, key=lambda x: (self.pack.alphabet.letters.find(x.native), -x.share))
