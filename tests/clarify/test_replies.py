"""What people really type."""

import pytest

from api.clarify import SelectionDetector, SelectionResult, SelectionStrategy
from api.clarify.detector import Cancelled, Unclear, read_reply
from api.clarify.language import language_of
from tests.people import option

OPTIONS = [
    option("Francis Gays", "Makati Tower", 38),
    option("Francis Santos", "Cebu Warehouse", 7),
    option("Francis Ang", "Davao Clinic", 120),
]
PICKS = {
    0: "one|number one|the top one|yung unang isa|the one in makati|makati site|mr. gays|francis g|last name gays"
    "|tell me more about the first one|the one with 38 rows|Gays, Francis|gays's|１",
    1: "#2|# 2|(2)|no 2|No, 2|number two|two|dalawa|pang 2|second to last|pangalawa sa huli|yung taga cebu"
    "|not the first, the second|not the first the second|the second, not the first|2 not 1|not 1 but 2"
    "|hindi yung una, yung pangalawa|not gays, santos|santos not gays|1 sorry 2|2, sorry|I'll take 2"
    "|the second payee|what about the second one?|show me the details for number 2|2. Francis Santos|2️⃣",
    2: "the last one|last|yung huli|yung pinakahuli po|first, no wait, third|not 1 or 2, 3|ang|si Ang"
    "|si Francis Ang po|francis, but not gays and not santos|yung nasa Davao",
}
UNCLEAR = (
    "7|0|-1|1.5|120|1 or 2|1 and 2|1,2|1-2|no. 1 or no. 2|the first or second|francis|gays or santos|santso|both"
    "|lahat|yes|that one|yung isa|not the first one|not gays|2, not 2|I don't know|last 3|wait a second|g"
    "|the twenty-first|not Francis Ang|gays or ang|the last payment|the one in Iloilo|yung taga Baguio"
)
CANCELS = (
    "never mind|Nevermind.|nvm|cancel|forget it|none of them|neither|no|no thanks|wag na lang po|hindi po"
)
NEW = (
    "What were sales in the first quarter?|first quarter sales|sales last month|show the first 5 rows|top 3"
    "|who came first|total for francis gays|Santos Hardware|give me 2 examples|2 weeks|March 2|hello|thanks"
    "|never mind, what is the total|magkano ang gastos noong unang buwan|huling linggo|one more thing|"
    "|which sites are not in Makati?|secondary"
)


@pytest.mark.parametrize(
    ("reply", "index"), [(r, n) for n, replies in PICKS.items() for r in replies.split("|")]
)
def test_a_choice(reply, index):
    assert SelectionDetector.detect(reply, OPTIONS) == index


@pytest.mark.parametrize("reply", UNCLEAR.split("|"))
def test_a_failed_attempt(reply):
    assert isinstance(read_reply(reply, OPTIONS), Unclear)


@pytest.mark.parametrize("reply", CANCELS.split("|"))
def test_giving_up(reply):
    assert read_reply(reply, OPTIONS) == Cancelled()


@pytest.mark.parametrize("reply", NEW.split("|"))
def test_no_attempt(reply):
    assert read_reply(reply, OPTIONS) is None


@pytest.mark.parametrize(
    ("names", "reply", "index"),
    [
        (["Solar Edge", "First Solar"], "yung First Solar po", 1),
        (["Solar Edge", "First Solar Holdings"], "first solar", 1),
        (["Solar Edge", "First Solar"], "the first one", 0),
        (["Last Mile", "Green Mile"], "last mile", 0),
        (["Solar Edge", "First Solar"], "not First Solar, Solar Edge", 0),
        (["Ann Smith", "Will Smith"], "will smith please", 1),
        (["Cruz Ltd", "Cruz and Sons Ltd"], "yung cruz and sons", 1),
        (["St. John", "John Day"], "not St. John", None),
        (["Phase 2", "Phase 1"], "phase 2", 0),
        (["Phase 5", "Phase 7"], "phase 2", None),
        (["Store #2", "Store #1"], "yung store #2", 0),
        (["2", "1"], "#2", 1),
        (["OR-1001", "OR-1002"], "1002", 1),
        (["Ana Cruz", "Anabel Cruz"], "ana", 0),
        (["Ana Cruz Jr", "Ana Cruz"], "ana cruz", 1),
        (["Jose Pena", "José Peña"], "JOSÉ PEÑA", 1),
        (["Capital One", "Capital Two"], "that one", None),
        (["Never Mind", "Mind Games"], "never mind", 0),
        (["Ana Lima", "Ana Cruz"], "lima", 0),
        (["Ana Lima", "Ana B", "Ana C", "Ana D", "Ana E"], "lima", None),
        (["北京建筑", "上海建筑"], "上海", 1),
    ],
)
def test_names_that_look_like_something_else(names, reply, index):
    assert SelectionDetector.detect(reply, [option(name) for name in names]) == index


def test_a_field_value_that_is_also_a_small_word():
    options = [option("Portland", "ME"), option("Portland", "OR")]
    picks = [SelectionDetector.detect(reply, options) for reply in ("OR", "the one in ME", "show me")]
    assert picks == [1, 0, None]


def test_the_fuller_call_says_what_it_matched():
    assert SelectionDetector.detect_with_details("yung pangalawa po", OPTIONS) == SelectionResult(
        1, SelectionStrategy.NATURAL_LANGUAGE, 0.9, "pangalawa"
    )


@pytest.mark.parametrize(
    ("text", "setting", "language"),
    [
        ("hanapin si Francis", "auto", "tl"),
        ("Magkano ang total sales sa March?", "auto", "tl"),
        ("find Francis Ang", "auto", "en"),
        ("What did Ang Lee spend in May?", "auto", "en"),
        ("find francis", "tl", "tl"),
        ("hanapin si Francis", "en", "en"),
        ("2", "auto", "en"),
    ],
)
def test_language(text, setting, language):
    assert language_of(text, setting) == language


@pytest.mark.parametrize(
    "reply",
    [
        *("skip the first", "ignore the first one", "remove 2", "cancel 2", "santos is not it", "2 is wrong"),
        *("first one is not right", "1? no", "mali yung una", "wag na yung una", "secnd", "pangalwa"),
    ],
)
def test_a_rejection_or_a_misspelt_place_asks_again(reply):
    assert isinstance(read_reply(reply, OPTIONS), Unclear)


@pytest.mark.parametrize(
    ("reply", "index"),
    [
        *((reply, 0) for reply in ("yung nasa taas", "the one at the top", "mali, yung una", "gays di ba")),
        *((reply, 1) for reply in ("santos only", "I was referring to Santos", "santos ang hanap ko")),
        *((reply, 1) for reply in ("the first is wrong, the second", "1 mali 2", "second from the top")),
        *((reply, 2) for reply in ("yung nasa baba", "francisang po", "never mind, 3")),
    ],
)
def test_a_choice_among_other_words(reply, index):
    assert SelectionDetector.detect(reply, OPTIONS) == index


def test_a_name_that_is_also_a_word_of_rejection():
    options = [{"name": "Skip Johnson"}, {"name": "Mali Reyes"}]
    assert SelectionDetector.detect("si skip johnson po", options) == 0
    assert SelectionDetector.detect("mali reyes po", options) == 1


def test_a_surname_of_two_words_may_be_typed_as_one():
    assert SelectionDetector.detect("delacruz", [{"name": "Ana Reyes"}, {"name": "Ana Dela Cruz"}]) == 1
