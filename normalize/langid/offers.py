"""Sets up the choice of language for the packs that a user has named."""

from collections.abc import Sequence

from deroman.models.arrays.ragged import Ragged
from deroman.models.errors import DeromanError
from deroman.models.langid import Detectors
from deroman.models.pack import Pack
from deroman.models.registry import bundled
from deroman.normalize.langid.chooser import LanguageChooser, Offer

_TOO_MANY_UNSEEN = 0.25  # of a language's words, for its pack to say what is not that language


def chooser_for(
    offered: Sequence[tuple[Pack, str]], own_words: list[str]
) -> LanguageChooser | None:
    """For packs' styles. None if every post is to be read as the one that there is."""
    styles = [pack.manifest.styles[style] for pack, style in offered]
    packs = [pack for pack, _ in offered]
    if len(offered) == 1 and not styles[0].detected_as:
        unseen = sum(share for lexicon, share in packs[0].lexicons if not lexicon.is_lexicon)
        if not packs[0].detector or unseen > _TOO_MANY_UNSEEN:
            return None
    offers: list[Offer] = []
    detectors = {}
    for pack, style in zip(packs, styles, strict=True):
        name = style.detected_as or str(pack.folder)
        if name in (offer.detected_as for offer in offers):
            raise DeromanError(f"cannot tell {pack.folder} from a pack that it extends: name one")
        if not style.detected_as:
            if not pack.detector:
                raise DeromanError(f"{pack.folder} cannot be told from others: train it again")
            detectors[name] = pack.detector
        offers.append(Offer(name, pack.manifest.script, pack.manifest.latin))
    # Dialects that are not on offer are too close to count as other languages.
    related = {name for style in styles for name in (style.detected_as, *style.alike)}
    for classes in classes_by_script().values():
        related.update(classes if related.intersection(classes) else ())
    glyphs = [glyph for style in styles for glyph in style.glyphs]
    return LanguageChooser(Detectors(detectors), offers, related, glyphs, Ragged.of(own_words))


def classes_by_script() -> dict[str, list[str]]:
    """The detector's classes for the bundled packs."""
    classes: dict[str, list[str]] = {}
    for manifest in bundled().values():
        classes.setdefault(manifest.script, []).extend(
            x.detected_as for x in manifest.styles.values()
        )
    return classes
