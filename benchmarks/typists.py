"""Simulated typists: each romanizes Russian with their own fixed, often colliding, habits."""

import random
import re

PLAIN = dict(zip("абгдезиклмнопрстфэ", "abgdeziklmnoprstfe", strict=True))
COLLISIONS = {"x": "хж", "w": "шв", "y": "уы", "q": "яы", "j": "жйь"}
CHOICES = {
    "в": {"v": 1},
    "ё": {"e": 3, "yo": 1, "jo": 1},
    "ж": {"zh": 5, "g": 1},
    "й": {"i": 1},
    "у": {"u": 1},
    "х": {"h": 5, "kh": 2},
    "ц": {"c": 7, "ts": 3},
    "ч": {"ch": 6, "4": 4},
    "ш": {"sh": 5, "6": 1},
    "щ": {"sch": 4, "sh": 2, "shch": 2},
    "ъ": {"": 1, "'": 1},
    "ы": {"i": 1},
    "ь": {"'": 1, "": 1},
    "ю": {"yu": 4, "ju": 4, "iu": 1},
    "я": {"ya": 4, "ja": 3, "ia": 1},
}
_WORD = re.compile("[А-Яа-яЁё]+")


def typist(rng):
    """A function that romanizes a text. Each colliding key stands for one of its letters."""
    habits = {c: rng.choices(list(ways), list(ways.values()))[0] for c, ways in CHOICES.items()}
    for key, letters in COLLISIONS.items():
        habits[rng.choice([c for c in letters if habits[c] not in COLLISIONS])] = key
    habits |= PLAIN
    table = str.maketrans(habits | {c.upper(): typed.capitalize() for c, typed in habits.items()})
    return lambda text: text.translate(table)


def typed_posts(lines, posts_each, seed=0):
    """(author, romanized, native) for each line that is plain Russian."""
    rng = random.Random(seed)
    russian = (line for line in lines if _WORD.search(line) and not re.search("[A-Za-z#@]", line))
    for number, line in enumerate(russian):
        if number % posts_each == 0:
            romanize = typist(rng)
        yield f"typist{number // posts_each}", romanize(line), line
