"""The store's records of its runs: what they set aside, and how their fits went."""

from collections import Counter, defaultdict

import pyarrow.compute as pc

from deroman.flows.publish.privacy.masking import Masker
from deroman.flows.store import Store
from deroman.flows.store.layout import FITS, REMOVED, SET_ASIDE
from deroman.flows.store.manifest import Manifest
from deroman.models.arrays.columns import whole

MAX_FITS = 6
FORGOTTEN, TOO_OLD = "by a forgotten person", "too old to keep"

_MAX_REASON = 200


def malformed(store: Store, masker: Masker) -> Counter[tuple[str, str]]:
    """Malformed records by source and reason. The records themselves are not read."""
    found: Counter[tuple[str, str]] = Counter()
    for name in store.sizes(SET_ASIDE):
        records = store.read_table(name, ["source", "reason"])
        # Reasons that differ only in a position are one reason.
        reasons = pc.replace_substring_regex(
            masker.texts(whole(records["reason"])),
            r"\b(byte|char|column|line|position) \d+",
            r"\1 …",
        )
        records = records.set_column(1, "reason", pc.utf8_slice_codeunits(reasons, 0, _MAX_REASON))
        for row in (
            records.group_by(["source", "reason"]).aggregate([([], "count_all")]).to_pylist()
        ):
            found[row["source"], row["reason"]] += row["count_all"]
    return found


def unwanted(store: Store, manifest: Manifest) -> Counter[tuple[str, str]]:
    """Posts that were removed or kept out, by source and reason: each once, however often read."""
    found = Counter({(source, FORGOTTEN): n for source, n in manifest.crawled_forgotten.items()})
    found.update({(source, TOO_OLD): n for source, n in manifest.crawled_expired.items()})
    keys = ["file", "forgotten"]
    for name in store.sizes(REMOVED):
        tally = store.read_table(name, keys).group_by(keys).aggregate([([], "count_all")])
        for row in tally.to_pylist():
            if row["file"] < len(manifest.files):  # or a run has added it meanwhile
                source = manifest.inputs[manifest.files[row["file"]].input].source
                found[source, FORGOTTEN if row["forgotten"] else TOO_OLD] += row["count_all"]
    return found


def fits(store: Store) -> dict[str, list[float]]:
    """The likelihood at each step of each model's first fit, and of the latest fits."""
    steps: dict[tuple[int, str], dict[int, float]] = defaultdict(dict)
    for name in store.sizes(FITS):
        for row in store.read_table(name).to_pylist():
            steps[row["run"], row["model"]][row["step"]] = row["likelihood"]
    latest = sorted(steps, reverse=True)
    firsts = {model: (run, model) for run, model in latest}
    chosen = list(dict.fromkeys([*firsts.values(), *latest]))[:MAX_FITS]
    return {
        f"run {run}: {model}": [value for _, value in sorted(steps[run, model].items())]
        for run, model in sorted(chosen)
    }
