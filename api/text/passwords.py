"""Taking the password out of a database's URL that someone typed where it would be kept or sent on."""

import re

_URL = re.compile(r"(?i)\b(?:postgres(?:ql)?|mysql|mariadb|trino)(?:\+\w{1,20})?://\S+")
_AFTER_USER = re.compile(r"^([^/]*//[^:/]*:).*@")
_AS_OPTION = re.compile(r"(?i)([?&]password=)[^&]*")


def without_passwords(text: str) -> str:
    return _URL.sub(lambda url: _AS_OPTION.sub(r"\1…", _AFTER_USER.sub(r"\1…@", url[0])), text)
