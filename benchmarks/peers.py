"""Runs another converter on a JSONL file as its users would: peers.py PEER LANG IN OUT"""

import json
import sys
from pathlib import Path

PEERS = {
    "ru": ["transliterate", "cyrtranslit"],
    "ar": ["arabizi", "aaransia", "egyptian-arabizi-franco"],
}
_AARANSIA_DIALECTS = {"arq": "al", "aeb": "tn"}


def convert(peer, lang, texts):
    if peer == "transliterate":
        import transliterate

        return list(map(transliterate.get_translit_function("ru"), texts))
    if peer == "cyrtranslit":
        import cyrtranslit

        return [cyrtranslit.to_cyrillic(text, "ru") for text in texts]
    if peer == "arabizi":
        import arabizi

        return list(map(arabizi.transliterate, texts))
    if peer == "aaransia":
        import aaransia

        source = _AARANSIA_DIALECTS.get(lang, "ma")
        return [aaransia.transliterate(text, source, "ar", universal=True) for text in texts]
    import egyptian_arabizi_franco

    return egyptian_arabizi_franco.convert(list(texts))


if __name__ == "__main__":
    peer, lang, source, target = sys.argv[1:]
    with Path(source).open(encoding="utf-8") as lines:
        posts = [json.loads(line) for line in lines]
    natives = convert(peer, lang, [post["text"] for post in posts])
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with Path(target).open("w", encoding="utf-8") as out:
        out.writelines(
            encode(post | {"native": native}) + "\n"
            for post, native in zip(posts, natives, strict=True)
        )
