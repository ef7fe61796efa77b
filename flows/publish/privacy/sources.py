"""The names under which sources are published. A file is often named after a person."""

import re
from collections.abc import Iterable

import pyarrow as pa

from deroman.flows.publish.privacy.masking import Masker
from deroman.flows.publish.privacy.pseudonyms import Pseudonyms

# As an export's file is stamped. In a post, the same digits could be a phone number.
_DAY, _TIME = r"20[0-3]\d[-_]?(?:0[1-9]|1[0-2])[-_]?[0-3]\d", r"[0-2]\d(?:[-_.]?[0-5]\d){2}"
_STAMP = rf"(?<!\d){_DAY}(?:[-_T ]?{_TIME})?(?!\d)"
_SUFFIX = r"\.(?:zip|md)$"


class SourceNames:
    def __init__(self, masker: Masker, pseudonyms: Pseudonyms, chats: Iterable[str]) -> None:
        self._masker, self._pseudonyms, self._chats = masker, pseudonyms, frozenset(chats)
        self._member_words = {
            word for name in masker.names.members for word in name.split() if len(word) > 2
        }

    def shown(self, sources: Iterable[str]) -> dict[str, str]:
        """Each one's own name, or a pseudonym if that holds anything private."""
        sources = list(sources)
        plain = [re.sub(f"{_STAMP}|{_SUFFIX}", "", source) for source in sources]
        masked = self._masker.texts(pa.array(plain, pa.string())).to_pylist()
        return {
            source: self._pseudonyms.source(source, source in self._chats)
            if before != after or self._names_a_member(source)
            else source
            for source, before, after in zip(sources, plain, masked, strict=True)
        }

    def _names_a_member(self, source: str) -> bool:
        return source in self._chats and any(w in source.lower() for w in self._member_words)
