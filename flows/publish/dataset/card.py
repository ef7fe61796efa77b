"""The data set card: a README.md that Hugging Face's libraries and hub read."""

import re
from collections.abc import Mapping
from importlib.metadata import version

import iso639
import pyarrow as pa
import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from deroman.flows.publish.dataset import fingerprints
from deroman.flows.publish.dataset.authors import AUTHORS
from deroman.flows.publish.dataset.choices import Choices
from deroman.flows.publish.dataset.destination import AUTHORS as AUTHORS_FILE
from deroman.flows.publish.dataset.destination import DATA
from deroman.flows.publish.dataset.licenses import license_metadata
from deroman.flows.publish.dataset.outcome import Outcome
from deroman.flows.publish.dataset.preparing import PUBLISHED
from deroman.models.pack import Pack
from deroman.models.registry import bundled

_TYPES = {"float": "float32", "double": "float64", "date32[day]": "date32"}
_SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M", "100M<n<1B")


def card(outcome: Outcome, choices: Choices, packs: Mapping[str, Pack]) -> str:
    templates = Environment(
        loader=PackageLoader(__name__.rpartition(".")[0], "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"number": "{:,}".format, "literal": _literal}
    sources = outcome.by("source")
    licenses, citations = (
        {shown: text for name, text in given if (shown := outcome.sources[name]) in sources}
        for given in (choices.source_licenses, choices.source_citations)
    )
    names = [choices.license] if choices.license else list(licenses.values())
    if names and not choices.license and len(licenses) < len(sources):
        names.append("unknown")
    languages = {_iso_code(lang, packs.get(lang)) for lang in outcome.by("lang")}
    metadata = _metadata(outcome, choices, names, sorted(filter(None, languages)))
    return templates.get_template("card.md.jinja").render(
        metadata=yaml.safe_dump(metadata, sort_keys=False),
        outcome=outcome,
        choices=choices,
        labels=outcome.schema.names[len(PUBLISHED) :],
        verified=outcome.by("verified")[True],
        licenses=licenses,
        citations=citations,
        error_rates={pack.version: pack.error_rates for pack in packs.values()},
        similarity=fingerprints.MIN_SIMILARITY,
        version=version("deroman"),
    )


def _iso_code(lang: str, pack: Pack | None) -> str | None:
    """A user's pack has a name of their choice, or the full name of the pack that it extends."""
    extended = (code for code, manifest in bundled().items() if pack and manifest.name == pack.name)
    for name in (*extended, lang.lower(), lang.title(), re.split("[-_]", lang.lower())[0]):
        if iso639.is_language(name):
            language = iso639.Lang(name)
            return language.pt1 or language.pt3 or language.pt2t or None
    return None


def _metadata(
    outcome: Outcome, choices: Choices, licenses: list[str], languages: list[str]
) -> dict[str, object]:
    files = {split: f"{DATA}/{split}-*.{choices.format}" for split in outcome.splits}
    configs: dict[str, tuple[pa.Schema, dict[str, str]]] = {"default": (outcome.schema, files)}
    if choices.authors:
        configs["authors"] = AUTHORS, {"train": f"{AUTHORS_FILE}.{choices.format}"}
    return {
        "pretty_name": "Romanized posts with machine-made native script",
        **license_metadata(licenses),
        **({"language": languages} if languages else {}),
        "language_creators": ["found"],
        "annotations_creators": ["machine-generated"],
        "task_categories": ["translation"],
        "tags": ["transliteration", "romanization", "deroman"],
        "size_categories": [_SIZES[min(max(len(str(outcome.kept)) - 3, 0), len(_SIZES) - 1)]],
        "configs": [
            {"config_name": name, "data_files": [{"split": s, "path": p} for s, p in paths.items()]}
            for name, (_, paths) in configs.items()
        ],
        "dataset_info": [
            {"config_name": name, "features": list(map(_feature, schema))}
            for name, (schema, _) in configs.items()
        ],
    }


def _feature(column: pa.Field) -> dict[str, str]:
    return {"name": column.name, "dtype": _TYPES.get(str(column.type), str(column.type))}


def _literal(text: str) -> str:
    """Text for a cell of a Markdown table, in which nothing is markup."""
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))
