"""Simulated writers with alphabets of their own. Nothing here comes from the packs' priors."""

import random
import re

ORDINARY = dict(
    zip(
        "абвгдеёжзийклмнопрстуфхцчшщъыьэюя",
        [
            "a",
            "b",
            "v",
            "g",
            "d",
            "e",
            "e",
            "zh",
            "z",
            "i",
            "y",
            "k",
            "l",
            "m",
            "n",
            "o",
            "p",
            "r",
            "s",
            "t",
            "u",
            "f",
            "h",
            "c",
            "ch",
            "sh",
            "sch",
            "'",
            "y",
            "'",
            "e",
            "yu",
            "ya",
        ],
        strict=True,
    )
)
YAWERT = dict(zip("вжйчшщъыьэюя", "wvj=[]#yx\\`q", strict=True))
KOI7 = dict(zip("вжйчшщъыьэюя", "wvj^[]_yx\\@q", strict=True))
PRIVATE = {"ж": "*", "ш": "8", "ч": "7", "ю": "10"}
FRENCH = dict(
    zip(
        "жйухцчшщыьюя",
        ["j", "i", "ou", "kh", "ts", "tch", "ch", "chtch", "y", "'", "iou", "ia"],
        strict=True,
    )
)
NAMED = {"YaWert": YAWERT, "KOI-7": KOI7, "private signs": PRIVATE, "French": FRENCH}
SIGNS = [*"*$%^&+=~|\\<>[]{}1234567890qwxj", "zz", "qq", "xx", "10", "}{", "jh", "cz", "yy", "wh"]


def random_alphabet(rng, letters):
    """So many letters get a sign, a digraph, a Latin letter that is now free, or another's sign."""
    changed = rng.sample([letter for letter in ORDINARY if letter not in "ёъ"], letters)
    kept = {typed for letter, typed in ORDINARY.items() if letter not in changed}
    freed = sorted({ORDINARY[letter] for letter in changed} - kept)
    alphabet = dict(zip(changed, rng.sample([*SIGNS, *freed, *freed], letters), strict=True))
    return alphabet | ({"ё": alphabet["е"]} if "е" in alphabet else {})


def typed_with(alphabet, text):
    spellings = ORDINARY | alphabet
    capitals = {letter.upper(): typed.capitalize() for letter, typed in spellings.items()}
    return text.translate(str.maketrans(spellings | capitals))


def plain_russian(lines):
    """The lines that hold nothing that could be taken for a writer's sign, in a random order."""
    plain = [x for x in lines if re.fullmatch(r"[А-яЁё .,!?:-]{20,150}", x)]
    random.Random(0).shuffle(plain)
    return plain
