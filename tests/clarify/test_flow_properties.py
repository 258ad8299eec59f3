"""Properties 13 to 19: the whole flow, on real DuckDB."""

import logging
import random
import string
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from api.clarify import SelectionDetector
from api.clarify.flow import Proceed, Reply
from api.errors import StoreError
from tests.people import ENGLISH, PANG, as_csv

examples = settings(max_examples=100)
FORMS = [
    "{number}",
    "#{number}",
    "the {english} one",
    "yung {tagalog} po",
    "{family}",
    "find the {english} one",
]


def invent_families():
    """Forty given names, each with two to five people, who have from one to four rows."""
    chance = random.Random(4)

    def word():
        return "Q" + "".join(chance.choices(string.ascii_lowercase + "áñü", k=7))

    return {word(): {word(): chance.randint(1, 4) for _ in range(chance.randint(2, 5))} for _ in range(40)}


FAMILIES = invent_families()
given_names = st.sampled_from(sorted(FAMILIES))


@pytest.fixture(scope="module")
def people(talk_about):
    rows = [
        (f"{name} {family}", visit)
        for name, families in FAMILIES.items()
        for family, visits in families.items()
        for visit in range(visits)
    ]
    return talk_about({"visits.csv": as_csv(["guest", "visit"], rows)})


@pytest.fixture(scope="module")
def asked(people):
    """Put a conversation where it stands after "find NAME". Each search runs once, to keep this quick."""
    states = {}

    def ask(name):
        if name not in states:
            people.start_over().say(f"find {name}")
            states[name] = people.saved
        people.state.set(people.key, states[name])
        return states[name]["options"]

    return ask


def choose(data, options):
    index = data.draw(st.integers(0, len(options) - 1))
    family = options[index]["name"].split()[1]
    form = data.draw(st.sampled_from(FORMS))
    return index, form.format(number=index + 1, english=ENGLISH[index], tagalog=PANG[index], family=family)


@examples
@given(given_names, st.data())
def test_property_13_a_choice_clears_the_state(people, asked, name, data):
    _, reply = choose(data, asked(name))
    assert people.say(reply).clarification is None
    assert people.saved is None


@examples
@given(given_names, st.data())
def test_property_14_selection_is_tried_first_while_a_question_is_pending(people, asked, name, data):
    options = asked(name)
    index, reply = choose(data, options)
    assert people.say(reply).text.startswith(options[index]["name"])
    assert people.say(reply) == Proceed(reply)


@examples
@given(given_names, st.data())
def test_property_15_a_choice_gives_only_that_options_rows(people, asked, name, data):
    options = asked(name)
    index, reply = choose(data, options)
    chosen = options[index]["name"]
    visits = FAMILIES[name][chosen.split()[1]]
    assert people.say(reply).result.rows == [[chosen, visit] for visit in range(visits)]


@examples
@given(
    given_names,
    st.sampled_from(
        ["What were sales in the {} quarter?", "how many guests came {}", "total for the {} week"]
    ),
    st.sampled_from([*ENGLISH, "last", "2nd"]),
)
def test_property_16_any_other_reply_clears_the_state_and_is_a_new_query(people, asked, name, form, ordinal):
    asked(name)
    assert people.say(form.format(ordinal)) == Proceed(form.format(ordinal))
    assert people.saved is None


@examples
@given(given_names, st.sampled_from(["find {}", "Search for {}.", "hanapin si {}", "please look up {}"]))
def test_property_17_several_groups_save_the_state_and_show_the_options(people, name, form):
    reply = people.start_over().say(form.format(name))
    options = reply.clarification["options"]
    assert {o["name"]: o["count"] for o in options} == {f"{name} {f}": n for f, n in FAMILIES[name].items()}
    assert all(f"{number}. {option['name']}" in reply.text for number, option in enumerate(options, 1))
    assert (people.saved["options"], people.saved["original_query"]) == (options, form.format(name))


class Failing:
    def __init__(self, store, broken, error):
        self.store, self.broken, self.error = store, broken, error

    def __getattr__(self, name):
        if name in self.broken:
            raise self.error("broken")
        return getattr(self.store, name)


@examples
@given(
    given_names,
    st.sampled_from([("get",), ("set",), ("get", "set", "delete"), ("detect",)]),
    st.sampled_from([StoreError, OSError, RuntimeError]),
)
def test_property_18_a_failure_is_logged_and_the_user_gets_a_reply(
    people, asked, caplog, name, broken, error
):
    options = asked(name)
    talk = people.with_state(Failing(people.state, broken, error))
    caplog.clear()
    with caplog.at_level(logging.ERROR, "tanong"):
        if broken == ("set",):
            assert talk.say(f"find {name}").clarification["options"] == options
        elif broken == ("detect",):
            with mock.patch.object(SelectionDetector, "detect", side_effect=error("broken")):
                assert talk.say("1") == Proceed("1")
        else:
            assert talk.say("1") == Proceed("1")
    assert error.__name__ in caplog.text
    assert name not in caplog.text


@examples
@given(given_names, st.data())
def test_property_19_names_never_seen_before_work(people, name, data):
    family = data.draw(st.sampled_from(sorted(FAMILIES[name])))
    typed = data.draw(st.sampled_from([f"{name} {family}".upper(), f"{family}, {name}", family.lower()]))
    reply = people.start_over().say(f"find {typed}")
    assert isinstance(reply, Reply)
    assert [row[0] for row in reply.result.rows] == [f"{name} {family}"] * FAMILIES[name][family]
