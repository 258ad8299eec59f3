"""Our sentences as a visitor to a public site reads them: without the settings that only its owner can change."""

import re

# Narrow, since a sentence may also quote a user's own column, such as AWS_COST.
_SETTING = (
    r"\b(?:TANONG_[A-Z_]+|(?:GEMINI|GOOGLE)_API_KEY|GOOGLE_(?:GEMINI|GENAI|CLOUD)_[A-Z_]+|(?:REDIS|KV)_URL"
    r"|(?:OPENAI|ANTHROPIC|OLLAMA)_(?:API_KEY|BASE_URL)"
    r"|AWS_(?:REGION|[A-Z_]*(?:KEY|KEY_ID|TOKEN|URL))|SSL_CERT_[A-Z]+|(?:HTTPS|ALL|NO)_PROXY)\b"
)
_IN_BRACKETS = re.compile(rf" \([^()]*{_SETTING}[^()]*\)")
# From the clause that names a setting to the end of its sentence: what the owner should do.
_ADVICE = re.compile(rf"(?:, so |, until |; )(?:(?!, so |\. ).){{0,200}}?{_SETTING}.*?(?=\. |\.?$)")
_PLACE = re.compile(rf" (?:in|from) {_SETTING}")


def without_settings(sentence: str) -> str:
    if not re.search(_SETTING, sentence):
        return sentence
    sentence = _ADVICE.sub(", so tell this site's owner", _IN_BRACKETS.sub("", sentence))
    return re.sub(_SETTING, "a setting of this site", _PLACE.sub("", sentence))
