"""Licences as the Hugging Face Hub names them. It refuses a card with any other id."""

import re

OTHER = "other"
_HUB_IDS = frozenset(
    """
    cc cc0-1.0 cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc-by-nd-4.0
    cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0
    cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 odc-by odbl pddl c-uda cdla-sharing-1.0 cdla-permissive-1.0
    cdla-permissive-2.0 etalab-2.0 lgpl-lr gfdl openrail mit apache-2.0 afl-3.0 artistic-2.0 bsl-1.0
    bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear isc ecl-2.0 epl-1.0 epl-2.0 eupl-1.1 mpl-2.0
    agpl-3.0 gpl gpl-2.0 gpl-3.0 lgpl lgpl-2.1 lgpl-3.0 ms-pl osl-3.0 ncsa unlicense wtfpl zlib
    unknown other
    """.split()  # noqa: SIM905
)


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", name.lower()).strip("-")


def hub_id(name: str) -> str:
    """From the usual spellings: `CC BY-SA 4.0`, `CC0`, and SPDX's `ODbL-1.0` or `GPL-3.0-only`."""
    slug = re.sub(r"-(?:only|or-later|licen[cs]e)\b", "", _slug(name))
    spellings = (slug, f"{slug}.0", f"{slug}-1.0", slug.removesuffix("-1.0"))
    return next((spelling for spelling in spellings if spelling in _HUB_IDS), OTHER)


def license_metadata(names: list[str]) -> dict[str, object]:
    ids = list(dict.fromkeys(map(hub_id, names)))
    metadata: dict[str, object] = {"license": ids if len(ids) > 1 else ids[0]} if ids else {}
    if ids == [OTHER] and (slug := _slug(names[0])) not in ("", OTHER):
        metadata["license_name"] = slug
    return metadata
