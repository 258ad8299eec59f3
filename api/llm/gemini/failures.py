"""Each way in which Gemini fails, as an error with a sentence of our own.

Google's messages are never shown to a client: they can quote the request, and with it the key or users' data.
"""

import json
import re

from ...errors import ModelError, QuotaExhausted
from ..base import Blocked, CutShort, NotSetUp, Refused, SlowDown, Transient
from .key import KEY_PAGE, KEY_VARIABLE

BAD_HISTORY = "This conversation's history could not be sent to Gemini, so please ask again."
CUT = "The connection to Gemini was cut before the answer was complete, so please ask again."
_LONGEST_WAIT = 65


def of_status(status: int, text: str, model: str, key_is_pasted: bool) -> ModelError:
    """`text` is the response's body, as JSON."""
    if "API_KEY_" in text or status == 401 or re.search(r"API key (not valid|expired)", text):
        remedy = (
            "paste a new one on the chat page, from" if key_is_pasted else f"check {KEY_VARIABLE} against"
        )
        return NotSetUp(f"Gemini did not accept the key, so {remedy} {KEY_PAGE}.")
    if status == 403:
        key = "the key on the chat page" if key_is_pasted else KEY_VARIABLE
        return NotSetUp(f"Gemini denied access, so check that {key} is active and may use {model}.")
    if status == 404:
        return ModelError(f"Gemini has no model named {model}, so set TANONG_MODEL to a current one.")
    if status in (402, 429):
        return _of_quota(status, text, model)
    if status >= 500 or status == 408:
        return Transient(f"Gemini is unavailable just now (HTTP {status}), so please ask again in a moment.")
    if "Interactions API" in text:
        return ModelError(
            f"{model} works only through Google's Interactions API, which Tanong does not use, so set "
            "TANONG_MODEL to another model."
        )
    if "FAILED_PRECONDITION" in text:
        return ModelError("Gemini is not offered to this key from the server's region, or it needs billing.")
    if re.search(r"(?i)thinking.?(level|config)", text):
        return ModelError(f"{model} does not take this thinking level, so set TANONG_THINKING to auto.")
    if status in (400, 413):
        said = re.search(r'"message": ("(?:[^"\\]|\\.)*")', text)
        sentence = "Gemini rejected the request, so please ask again in other words."
        return Refused(sentence, json.loads(said[1]) if said else text)
    return ModelError(
        f"Gemini answered with HTTP {status}, so check GOOGLE_GEMINI_BASE_URL and your account."
    )


def _of_quota(status: int, text: str, model: str) -> ModelError:
    """Only a per-minute limit is worth waiting for, though the others may advertise a short delay too."""
    if re.search(r"(?i)spend(ing)? cap", text):
        return QuotaExhausted(
            "This key's project has reached its monthly spending cap, so raise the cap in Google AI Studio."
        )
    if status == 402 or re.search(r"(?i)prepa(id|y)", text):
        return QuotaExhausted("This key's prepaid Gemini credit is used up, so add more in Google AI Studio.")
    if re.search(r"limit: 0(?![\d.]*[1-9])", text):
        return QuotaExhausted(
            f"{model} has no free quota for this key, so turn on billing or set TANONG_MODEL to a free model."
        )
    if re.search(r"(?i)per.?day", text):
        return QuotaExhausted(
            "This key's daily Gemini quota is used up, so try again tomorrow or turn on billing for it."
        )
    delay = re.search(r'"retryDelay": "(\d+(?:\.\d+)?)s"', text)
    seconds = float(delay[1]) if delay else 5
    if seconds > _LONGEST_WAIT:
        return QuotaExhausted(
            f"Gemini's quota is used up for about {seconds / 60:.0f} min, so ask again then."
        )
    return SlowDown("Gemini's per-minute rate limit was reached, so please ask again in a minute.", seconds)


def of_finish(reason: str | None) -> ModelError | None:
    if reason == "STOP":
        return None
    if reason in (None, "FINISH_REASON_UNSPECIFIED"):
        return Transient(CUT)
    if reason == "MAX_TOKENS":
        return CutShort("The answer was cut off at Gemini's length limit, so ask for less at a time.")
    if reason in ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "MALFORMED_RESPONSE"):
        return Transient("Gemini kept writing a malformed query request, so please ask in other words.")
    if reason == "MISSING_THOUGHT_SIGNATURE":
        return Refused("Gemini lost track of its earlier steps, so please ask again.")
    if reason in ("SAFETY", "RECITATION", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII"):
        return Blocked(f"Gemini's content filter stopped the answer ({_words(reason)}), so try other words.")
    return ModelError(f"Gemini ended the answer early ({_words(str(reason))}), so please ask again.")


def of_block(reason: str) -> ModelError:
    return Blocked(f"Gemini's content filter blocked this question ({_words(reason)}), so try other words.")


def of_silence(seconds: float) -> ModelError:
    return ModelError(
        f"Gemini sent nothing for {seconds:g} seconds (TANONG_SILENCE_SECONDS), so please ask again."
    )


def _words(reason: str) -> str:
    return re.sub(r"[^a-z]+", " ", reason.lower())[:40]
