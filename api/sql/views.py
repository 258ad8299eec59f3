"""Views over stored tables that do more than give one of them a name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ViewPart:
    """What one stored table gives to a view, which is all its parts one under another. This is stored."""

    view: str
    place: int
    """Its position among the view's parts."""
    stored_as: str
    select: str


def day_and_month_swapped(value: str, kind: str) -> str:
    """SQL for a DATE or a TIMESTAMP as it would have been read in the other order."""
    day = f"make_date(year({value}), day({value}), month({value}))"
    return day if kind == "DATE" else f"({day} + {value}::TIME)"
