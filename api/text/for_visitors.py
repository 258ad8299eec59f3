"""Our sentences as a visitor to a public site reads them: without the settings that only its owner can change."""

import re

_SETTING = r"\b(?:TANONG|GEMINI|GOOGLE|AWS|REDIS)_[A-Z_]*[A-Z]\b"
_IN_BRACKETS = re.compile(rf" \([^()]*{_SETTING}[^()]*\)")
# The clause that names one, and the rest of its sentence: what the owner should do.
_ADVICE = re.compile(rf"(?:, so |, until |: |; )(?:(?!, so |\. ).)*?{_SETTING}.*?(?=\. |\.?$)")
_PLACE = re.compile(rf" (?:in|from|by) {_SETTING}")


def without_settings(sentence: str) -> str:
    sentence = _ADVICE.sub(", so tell this site's owner", _IN_BRACKETS.sub("", sentence))
    return re.sub(_SETTING, "a setting of this site", _PLACE.sub("", sentence))
