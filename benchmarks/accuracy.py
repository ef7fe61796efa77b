"""Prints the accuracy tables of docs/benchmarks.md: python -m benchmarks.accuracy DATA"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks import measures, peers
from benchmarks.inputs import write_posts
from benchmarks.measures import GOLD_SETS, gold, language_of, scored
from benchmarks.tables import print_table
from deroman.models.pack import ERROR_RATES_FILE
from deroman.normalize.evaluation.metrics import score
from deroman.normalize.evaluation.references import References
from deroman.normalize.training.custom import Material, train_pack

TOLERANCE = 0.003
ABLATED_SETS = ["ru-chat", "ru-notes", "ru-volapuk", "arz-tweets"]
CORRECTED_BY_PEOPLE = {"apc-harfi", "arq-comments", "aeb-tarc"}
GUARDED_SETS = [*GOLD_SETS, "arz-words-25-writers", "ru-authors", "ru-classmates"]


def rates(result):
    return f"{result.cer:.1%} / {result.wer:.1%}"


def against_peers(data):
    rows = []
    for name in GOLD_SETS:
        posts, lang = gold(data, name), language_of(name)
        theirs = [
            f"{peer} {rates(score(peers.convert(peer, lang, posts.texts), posts.references))}"
            for peer in peers.PEERS["ru" if lang == "ru" else "ar"]
        ]
        labels = "the set's authors" if name in CORRECTED_BY_PEOPLE else "model-labelled"
        labels = "the original tweets" if name == "afb-typed" else labels
        rows.append([name, labels, rates(scored(posts, lang)), ", ".join(theirs)])
    print_table(["Set", "References", "deroman, CER / WER", "Peers, CER / WER"], rows)


def by_half(data):
    rows = []
    for name in GOLD_SETS:
        posts = gold(data, name)
        native = measures.converted(posts.texts, posts.authors, language_of(name))["native"]
        rows.append([name, *(rates(score(native[x::2], posts.references[x::2])) for x in (0, 1))])
    print_table(["CER / WER", "Tuning half", "Other half"], rows)


def by_option(data):
    rows = []
    for name in GOLD_SETS:
        posts, lang = gold(data, name), language_of(name)
        named = scored(posts, lang)
        others = scored(posts, lang, adapt=False), scored(posts, "auto")
        rows.append(
            [
                name,
                *(f"{result.cer:.2%}" for result in (named, *others)),
                f"{named.latin_kept:.0%}",
                f"{measures.confident_half_ratio(posts, lang):.2f}",
            ]
        )
    header = ["Set", "CER", "`--no-adapt`", "`--lang auto`", "Latin words kept", "Confident half"]
    print_table(header, rows)


def adaptation_and_languages(data):
    typists = measures.simulated_typists(data)
    adapted, plain = scored(typists, "ru").wer, scored(typists, "ru", adapt=False).wer
    rows = [
        ["Simulated typists, WER with `--no-adapt`", f"{plain:.2%}"],
        ["Simulated typists, WER", f"{adapted:.2%} ({1 - adapted / plain:.0%} fewer errors)"],
        ["Arabizi or not, word by word", f"{measures.word_language_accuracy(data, 'auto'):.1%}"],
    ]
    romanized = [text for name in GOLD_SETS for text in gold(data, name).texts]
    for language, texts in measures.plain_posts(data).items():
        alone, mixed = (measures.untouched_share(texts, among) for among in ([], romanized))
        label = f"{language} posts untouched ({len(texts)}), alone and among romanized ones"
        rows.append([label, f"{alone:.1%}, {mixed:.1%}"])
    print_table(["Measure", "Result"], rows)


def ablation(data):
    """Only the pack's language model is kept. Supervision comes from every other post."""
    rows = []
    for name in ABLATED_SETS:
        posts = gold(data, name)
        train, test = (References(*(column[half::2] for column in posts)) for half in (0, 1))
        with tempfile.TemporaryDirectory() as scratch:
            romanized = write_posts(
                Path(scratch, "posts.jsonl"), zip(posts.authors, posts.texts, strict=True)
            )
            pairs = Path(scratch, "pairs.jsonl")
            pairs.write_text(
                "\n".join(
                    json.dumps({"text": a, "reference": b}) for a, b, _ in zip(*train, strict=True)
                )
            )
            cells = []
            for prior in ("uniform", "visual", "phonetic", "combined", "supervised"):
                supervision = (
                    {"pairs": [pairs], "priors": ["combined"]}
                    if prior == "supervised"
                    else {"priors": [prior]}
                )
                material = Material(extend=language_of(name), romanized=[romanized], **supervision)
                pack = train_pack(material, Path(scratch, prior))
                cells.append(
                    " / ".join(
                        f"{scored(test, pack.folder, adapt).cer:.1%}" for adapt in (False, True)
                    )
                )
        rows.append([name, *cells])
    print_table(
        [
            "CER without / with adaptation",
            "Uniform",
            "Visual",
            "Phonetic",
            "Combined",
            "Supervised",
        ],
        rows,
    )


def measured_rates(data):
    sets = {name: gold(data, name) for name in GUARDED_SETS}
    sets["apc-atar-words"] = measures.held_out_pairs(data, "apc-atar-words")
    return {name: round(scored(posts, language_of(name)).cer, 4) for name, posts in sets.items()}


def check(data):
    recorded, measured = json.loads(ERROR_RATES_FILE.read_text()), measured_rates(data)
    print_table(
        ["Set", "Recorded CER", "Now"],
        [[x, f"{recorded[x]:.2%}", f"{measured[x]:.2%}"] for x in measured],
    )
    if worse := [name for name in measured if measured[name] > recorded[name] + TOLERANCE]:
        sys.exit(f"CER is over {TOLERANCE:.1%} worse than recorded on {', '.join(worse)}")


def record(data):
    ERROR_RATES_FILE.write_text(json.dumps(measured_rates(data), indent=1) + "\n")


TABLES = {
    "peers": against_peers,
    "halves": by_half,
    "options": by_option,
    "languages": adaptation_and_languages,
    "ablation": ablation,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    steps = TABLES | {"check": check, "record": record}
    parser.add_argument("--only", nargs="+", choices=steps, default=list(TABLES))
    arguments = parser.parse_args()
    for step in arguments.only:
        steps[step](arguments.data)
