"""Language codes: those that the multilingual encoder knows, and those that people write."""

import re
from functools import lru_cache

from insightnet.errors import InsightNetError

ENGLISH = "en"
VIETNAMESE = "vi"
UNDETERMINED = "und"
"""Plainly not English, and no language that can be told."""
_ENCODER_LANGUAGES = (
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr "
    "ms my nb nl no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"
)
SERVED = frozenset(_ENCODER_LANGUAGES.split())
"""As the encoder's model card lists them. `no` is how Norwegian Bokmål is mostly tagged."""

_TAG = re.compile(r"([a-z]{2,20})(?:(?:[-_.,;]| ?\().*)?")
_ALIASES = {"english": "en", "eng": "en", "iw": "he", "in": "id"}
_PLACEHOLDERS = ("na", "und", "unknown")
"""In an export, NA is a missing value, and not Nauruan."""
_MAX_TAG_CHARS = 64


def language_code(tag: str | None) -> str | None:
    """The ISO 639-1 code for `en-US`, `vi_VN`, `deu` or `French`. None if it names no language."""
    return _code(tag.strip().lower()[:_MAX_TAG_CHARS]) if tag else None


@lru_cache(512)
def _code(tag: str) -> str | None:
    if not (written := _TAG.fullmatch(tag)) or written[1] in _PLACEHOLDERS:
        return None
    name = _ALIASES.get(written[1], written[1])
    if name in SERVED:
        return name
    from pycountry import languages  # Its tables take several megabytes.

    for key in ("alpha_2", "alpha_3", "bibliographic", "name"):
        if code := getattr(languages.get(**{key: name}), "alpha_2", None):
            return str(code)
    return None


def chosen_languages(setting: str) -> frozenset[str]:
    """The codes in a setting such as `all`, `en` or `vi,es`. English is always among them."""
    if setting.strip().lower() == "all":
        return SERVED
    codes = {ENGLISH}
    for tag in setting.replace(",", " ").split():
        if (code := language_code(tag)) is None or code not in SERVED:
            raise InsightNetError(
                f"{tag!r} is no language that can be served: choose all, or some of "
                f"{', '.join(sorted(SERVED))}"
            )
        codes.add(code)
    return frozenset(codes)
