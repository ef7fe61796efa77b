"""The data set card: a README.md that Hugging Face's libraries and hub read."""

import re
from collections.abc import Sequence
from importlib.metadata import version

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from deroman.flows.publish.dataset import fingerprints
from deroman.flows.publish.dataset.choices import Choices
from deroman.flows.publish.dataset.outcome import Outcome
from deroman.flows.publish.dataset.preparing import PUBLISHED
from deroman.models.pack import Pack

DATA = "data"

_TYPES = {"float": "float32", "date32[day]": "date32"}
_SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M", "100M<n<1B")


def card(outcome: Outcome, choices: Choices, packs: Sequence[Pack]) -> str:
    templates = Environment(
        loader=PackageLoader(__name__.rpartition(".")[0], "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"number": "{:,}".format, "literal": _literal}
    return templates.get_template("card.md.jinja").render(
        metadata=yaml.safe_dump(_metadata(outcome, choices), sort_keys=False),
        outcome=outcome,
        choices=choices,
        error_rates={pack.version: pack.error_rates for pack in packs},
        likeness=fingerprints.LIKENESS,
        version=version("deroman"),
    )


def _metadata(outcome: Outcome, choices: Choices) -> dict[str, object]:
    files = [{"split": s, "path": f"{DATA}/{s}-*.{choices.format}"} for s in outcome.splits]
    features = [{"name": c.name, "dtype": _TYPES.get(str(c.type), str(c.type))} for c in PUBLISHED]
    return {
        "pretty_name": "Romanized posts with machine-made native script",
        **({"license": choices.license} if choices.license else {}),
        "language": sorted(outcome.by("lang")),
        "language_creators": ["found"],
        "annotations_creators": ["machine-generated"],
        "task_categories": ["translation"],
        "tags": ["transliteration", "romanization", "deroman"],
        "size_categories": [_SIZES[min(max(len(str(outcome.kept)) - 3, 0), len(_SIZES) - 1)]],
        "configs": [{"config_name": "default", "data_files": files}],
        "dataset_info": {"features": features},
    }


def _literal(text: str) -> str:
    """Text for a cell of a Markdown table, in which nothing is markup."""
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))
