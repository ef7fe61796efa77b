"""Makes the forms that a small text lacks from the words that it has."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

_MIN_PROBABILITY = 4e-7  # of a form, against all the words


def affixed(words: Mapping[str, float], rows: Iterable[str]) -> dict[str, float]:
    """`rows` are `pattern<TAB>form|form<TAB>weight`. Each also applies to earlier ones' forms."""
    least = _MIN_PROBABILITY * sum(words.values())
    made: dict[str, float] = defaultdict(float)
    for row in rows:
        pattern, forms, share = row.split("\t")
        matches, weight = re.compile(pattern).fullmatch, float(share)
        for word, count in [*words.items(), *made.items()]:
            if count * weight > least and (match := matches(word)):
                for form in forms.split("|"):
                    made[form.replace(r"\1", match[1])] += count * weight
    return made
