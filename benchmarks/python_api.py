"""The Python interface's speed, and its round trip: python -m benchmarks.python_api DATA"""

import sys
import time
from pathlib import Path

import pyarrow as pa

import deroman
from benchmarks.alphabets import PRIVATE, plain_russian, typed_with
from deroman.models.arrays.files import read_lines
from deroman.normalize.evaluation.metrics import score


def seconds(function, *arguments, repeats, **keywords):
    """The least CPU time, which leaves out the first call's searches."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function(*arguments, **keywords)
        times.append(time.process_time() - start)
    return min(times)


def main(data):
    lines = plain_russian(read_lines(next(data.glob("native/ru-ud-taiga-devtest*"))))[:2000]
    authors = [at // 40 for at in range(len(lines))]
    for name, style, names in [("no style", None, None), ("writers", None, authors)] + [
        (style, style, None) for style in ("english", "german", "chat", "visual")
    ]:
        typed = deroman.romanize(lines, "ru", authors=names, style=style, seed=0)
        right = 1 - score(deroman.convert(typed, "ru", authors=names), lines).wer
        print(f"round trip, {name}: {right:.1%} of words")

    tweets = read_lines(next(data.glob("romanized/arz*.tsv.gz")))[1:3000]
    russian = deroman.romanize(lines, "ru", seed=0)
    for lang, texts in (("ru", russian), ("arz", [row.split("\t")[-1] for row in tweets])):
        plain, full = (
            seconds(function, pa.array(texts), lang, repeats=5)
            for function in (deroman.convert, deroman.analyze)
        )
        print(f"{lang}: analyze takes {full / plain:.2f} times as long as a warm convert")

    for lang in ("ru", "auto"):
        converter = deroman.Converter(lang)
        for author, alphabet in ((None, {}), ("ordinary", {}), ("own alphabet", PRIVATE)):
            if author:
                converter.learn([typed_with(alphabet, x) for x in lines[:60]], authors=author)
            post = typed_with(alphabet, "я уже не знаю, что может быть лучше")
            taken = seconds(converter.convert, post, authors=author, repeats=100)
            print(f"one post, {lang}, author {author}: {taken * 1000:.2f} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
