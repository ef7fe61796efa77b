"""Corpus EM, wherever its E-steps run, and keeping its result as a pack."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from deroman.models.errors import DeromanError
from deroman.models.manifest import read_manifest, write_manifest
from deroman.models.registry import bundled, resolve
from deroman.normalize.adaptation.counts import COUNTS, FIT, add
from deroman.normalize.options import Options

FIT_STEPS = 3
MIN_FIT_WORDS = 100
"""Fewer cannot move a pack's counts."""


class Fit(NamedTuple):
    counts: pa.Table | None = None
    likelihoods: Sequence[float] = ()  # the logarithm for each word, at each step
    sources: pa.Table | None = None  # each source's languages and alphabet, as habits


def fit_corpus(e_step: Callable[[pa.Table | None], pa.Table], known: pa.Table | None = None) -> Fit:
    """EM on new text, whose counts `e_step` sums, on top of the `known` counts of earlier text."""
    counts, likelihoods = known, []
    for _ in range(FIT_STEPS):
        new = add([e_step(counts)])
        measured = {row["typed"]: row["count"] for row in new.to_pylist() if row["native"] == FIT}
        if measured.get("words"):
            likelihoods.append(measured.get("log_likelihood", 0.0) / measured["words"])
        counts = add([new] if known is None else [known, new])
    return Fit(counts, likelihoods)


def save_fitted(folder: Path, options: Options, counts: pa.Table) -> None:
    """Write a folder that serves as `--lang`: the options' packs, with `counts` added to theirs."""
    packs, earlier = open_language(options.lang)
    rows = add([counts] if earlier is None else [earlier, counts]).to_pydict()
    folder.mkdir(parents=True, exist_ok=True)
    write_manifest(folder, {"fits": packs, "counts": rows})


def open_language(lang: str) -> tuple[tuple[str, ...], pa.Table | None]:
    """The packs that a `--lang` value stands for, and its counts if it is a fitted corpus."""
    names = resolve(lang)
    fields = {} if names[0] in bundled() or len(names) > 1 else read_manifest(Path(names[0]))
    if "fits" not in fields:
        return names, None
    try:
        return tuple(fields["fits"]), pa.table(fields["counts"], schema=COUNTS)
    except (KeyError, TypeError, pa.ArrowException) as error:
        raise DeromanError(f"{lang}: the fitted counts are damaged") from error
