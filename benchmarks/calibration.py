"""Prints how well `confidence` is calibrated: python -m benchmarks.calibration DATA [--fit]

`--fit` first tunes its weights, on every other post of each gold set. The tables are of the rest.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
from rapidfuzz.distance import Levenshtein

from benchmarks.measures import GOLD_SETS, gold, language_of
from benchmarks.tables import print_table
from deroman.normalize.decoding.best_path import best_path
from deroman.normalize.decoding.confidence import (
    CALIBRATION_FILE,
    FEATURES,
    Calibration,
    post_features,
    script_kind,
)
from deroman.normalize.engine import Engine
from deroman.normalize.evaluation.metrics import comparable_words
from deroman.normalize.options import Options

PENALTY = 0.5  # on the square of each weight, so that a few odd posts cannot set it
THRESHOLDS = (0, 0.6, 0.7, 0.8, 0.9, 0.95)
POST = np.dtype(
    [
        ("set", "U20"),
        ("has_gaps", bool),
        ("style", "U20"),
        ("is_tuning", bool),
        ("right", float),
        ("features", float, len(FEATURES)),
    ]
)


def right_share(output, reference):
    return Levenshtein.normalized_similarity(comparable_words(output), comparable_words(reference))


def measured(data, name):
    """The posts of a set that a decoder read."""
    texts, references, authors = gold(data, name)
    engine = Engine(Options(language_of(name)))
    conversion = engine.convert(pa.array(texts), authors and pa.array(authors))
    natives = conversion.posts["native"].to_pylist()
    for group, (tokens, candidates, lattice), posterior, _ in conversion.decoded:
        chosen = best_path(lattice, posterior)
        features = post_features(lattice, tokens.first, candidates, posterior, chosen)
        pack, style = engine.offered[group.choice]
        kind = pack.emission(style).has_gaps, pack.manifest.styles[style].detected_as
        for post, row in zip(group.posts, features, strict=True):
            if row[0]:
                yield name, *kind, post % 2 == 0, right_share(natives[post], references[post]), row


def fitted(posts):
    """Logistic regression by Newton's method, with an offset for each style."""
    styles = np.unique(posts["style"])
    inputs = np.hstack([posts["features"], posts["style"][:, None] == styles])
    weights, penalty = np.zeros(inputs.shape[1]), np.full(inputs.shape[1], PENALTY)
    penalty[:2] /= 50  # the constant and the posteriors need no proof
    for _ in range(25):
        expected = 1 / (1 + np.exp(-inputs @ weights))
        gradient = inputs.T @ (expected - posts["right"]) + penalty * weights
        curvature = (inputs.T * expected * (1 - expected)) @ inputs + np.diag(penalty)
        weights -= np.linalg.solve(curvature, gradient)
    values = weights.round(3).tolist()
    return {
        "weights": dict(zip(FEATURES, values, strict=False)),
        "offsets": dict(zip(styles.tolist(), values[len(FEATURES) :], strict=True)),
    }


def report(posts):
    confidence = np.empty(len(posts))
    for has_gaps, style in set(posts[["has_gaps", "style"]].tolist()):
        rows = posts["style"] == style
        confidence[rows] = Calibration.of(has_gaps, style).confidences(posts["features"][rows])
    right, order = posts["right"], confidence.argsort()
    groups = {
        "Russian": order[~posts["has_gaps"][order]],
        "Arabic": order[posts["has_gaps"][order]],
    }

    def compared(rows):
        return f"{confidence[rows].mean():.1%} / {right[rows].mean():.1%}"

    def kept(rows, threshold):
        sure = rows[confidence[rows] >= threshold]
        return f"{len(sure) / len(rows):.0%} / {right[sure].mean():.0%}" if len(sure) else "none"

    deciles = zip(*(np.array_split(rows, 10) for rows in (order, *groups.values())), strict=True)
    print_table(
        ["Decile: confidence / words right", "All", *groups],
        [[str(number), *map(compared, parts)] for number, parts in enumerate(deciles, 1)],
    )
    print_table(
        ["Set", "Confidence / words right"], [[x, compared(posts["set"] == x)] for x in GOLD_SETS]
    )
    print_table(
        ["`--min-confidence`: posts kept / words right", *groups],
        [[f"{x:g}", *(kept(rows, x) for rows in groups.values())] for x in THRESHOLDS],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--fit", action="store_true", help=f"rewrite {CALIBRATION_FILE.name}")
    given = parser.parse_args()
    posts = np.array([post for name in GOLD_SETS for post in measured(given.data, name)], POST)
    if given.fit:
        tuning = posts[posts["is_tuning"]]
        kinds = {script_kind(x): fitted(tuning[tuning["has_gaps"] == x]) for x in (False, True)}
        CALIBRATION_FILE.write_text(json.dumps(kinds, indent=1) + "\n")
    report(posts[~posts["is_tuning"]])


if __name__ == "__main__":
    main()
