"""Which packs come with deroman, and how a `--lang` value leads to packs."""

from functools import cache
from pathlib import Path

from deroman.models.errors import DeromanError
from deroman.models.manifest import MANIFEST_FILE, Manifest

PACKS = Path(__file__).parent / "packs"
SHARED = PACKS / "shared"
EVERY_LANGUAGE = "auto"


@cache
def bundled() -> dict[str, Manifest]:
    """By language, with those of one group together."""
    manifests = [Manifest.load(path.parent) for path in PACKS.glob(f"*/{MANIFEST_FILE}")]
    return {x.lang: x for x in sorted(manifests, key=lambda x: (x.groups, x.lang))}


@cache
def language_names() -> dict[str, tuple[str, ...]]:
    """Each code, name and group, with the bundled languages that it stands for."""
    names: dict[str, tuple[str, ...]] = {}
    for lang, manifest in bundled().items():
        for name in (EVERY_LANGUAGE, *manifest.groups, lang, *manifest.names):
            names[name] = (*names.get(name, ()), lang)
    return names


def resolve(lang: str) -> tuple[str, ...]:
    """The bundled packs' languages, or the folders, that a `--lang` value stands for."""
    if found := language_names().get(lang.strip().lower()):
        return found
    if lang and Path(lang).is_dir():
        return (str(Path(lang).resolve()),)
    if "," in lang:
        return tuple(dict.fromkeys(name for part in lang.split(",") for name in resolve(part)))
    groups = dict.fromkeys(group for x in bundled().values() for group in x.groups[:1])
    choices = ", ".join([EVERY_LANGUAGE, *groups, *bundled()])
    raise DeromanError(f"unknown language {lang!r}: choose {choices}, or a pack's folder")


def pack_folder(name: str) -> Path:
    return PACKS / name if name in bundled() else Path(name)
