"""Building HTML. A string always goes in as text, never as markup."""

from html import escape


class Html(str):
    """Markup that is safe as it stands."""


def tag(name: str, *children: str | None, **attributes: str | None) -> Html:
    """In an attribute's name, `_` is `-`, and `class_` is `class`. Whatever is None is left out."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Html(f"<{name}{pairs}>{joined(*children)}</{name}>")


def joined(*children: str | None) -> Html:
    return Html("".join(child if isinstance(child, Html) else escape(child) for child in children if child))
