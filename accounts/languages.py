"""The languages that a person can read and an environment can be in, by ISO 639 code."""

from django.conf.locale import LANG_INFO

# Django lists only those that it is translated into, and Chinese only by script.
WIDELY_SPOKEN = {
    "am": "Amharic",
    "gu": "Gujarati",
    "ha": "Hausa",
    "lo": "Lao",
    "mt": "Maltese",
    "ps": "Pashto",
    "si": "Sinhala",
    "so": "Somali",
    "tl": "Tagalog",
    "xh": "Xhosa",
    "yo": "Yoruba",
    "zh": "Chinese",
    "zu": "Zulu",
}
_NORWEGIAN_SCRIPTS = {"nb", "nn"}
_NAMES = {code: str(about["name"]) for code, about in LANG_INFO.items() if "-" not in code} | WIDELY_SPOKEN

LANGUAGES = {code: _NAMES[code] for code in sorted(_NAMES.keys() - _NORWEGIAN_SCRIPTS, key=_NAMES.__getitem__)}


def language_name(code: str) -> str:
    return LANGUAGES.get(code, code)
