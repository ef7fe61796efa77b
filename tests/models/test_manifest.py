from pathlib import Path

import pytest

import deroman
from deroman.models.manifest import Manifest
from deroman.models.pack import load_pack
from deroman.models.settings import Settings

RELEASED = Path(__file__).parents[1] / "released"


@pytest.mark.parametrize(
    ("folder", "typed", "native"),
    [
        ("packs/el", "8elw na paw sti 8alassa", "θέλω να πάω στη θάλασσα"),
        ("packs/extended-ru", "privet, kak dela? ya uzhe doma", "привет, как дела? я уже дома"),
        ("packs/extended-arz", "ana 3ayez aroo7", "أنا عايز أروح"),
        ("store/models/auto", "4to mowet bit' ly4we", "что может быть лучше"),
    ],
)
def test_packs_of_format_1_convert_as_they_did(folder, typed, native):
    assert deroman.convert(typed, RELEASED / folder) == native


def test_a_migrated_manifest_keeps_its_settings_and_survives_saving(tmp_path):
    manifest = Manifest.load(RELEASED / "packs/el")
    assert (manifest.script, manifest.settings.search.beam) == ("greek", 10)
    manifest.save(tmp_path)
    assert Manifest.load(tmp_path) == manifest


def test_the_default_settings_are_those_of_a_bundled_pack():
    proved = [load_pack(lang).settings.flat() for lang in ("ru", "arz")]
    defaults = Settings().flat()
    assert [x for x in defaults if defaults[x] not in (proved[0][x], proved[1][x])] == []
