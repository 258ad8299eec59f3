"""Properties 1 to 9 and 20: reading a reply."""

import string

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from api.clarify import SelectionDetector, SelectionStrategy
from tests.people import ENGLISH, IKA, PANG, SHORT, option

detect, explain = SelectionDetector.detect, SelectionDetector.detect_with_details
examples = settings(max_examples=100)

# No word of either language starts with "zq", and words of one length cannot hide inside each other.
words = st.text(string.ascii_lowercase + "éñ", min_size=5, max_size=5).map(lambda tail: f"zq{tail}")
PLAIN = str.maketrans("éñ", "en")


def distinct_words(count):
    return st.lists(words, min_size=count, max_size=count, unique_by=lambda word: word.translate(PLAIN))


@st.composite
def choices(draw, at_least=1):
    """Options whose names share no word, and the index of one of them."""
    size = draw(st.integers(at_least, 10))
    parts = draw(distinct_words(2 * size))
    options = [option(f"{parts[2 * n]} {parts[2 * n + 1]}".title()) for n in range(size)]
    return options, draw(st.integers(0, size - 1))


def english(index):
    return st.sampled_from([ENGLISH[index], SHORT[index]])


def tagalog(index):
    return st.sampled_from([PANG[index], IKA[index], f"pang-{index + 1}", f"ika-{index + 1}"])


@examples
@given(choices(), st.sampled_from(["{}", " {} ", "#{}", "{}.", "number {}", "no. {}"]))
def test_property_1_digits_pick_their_option(choice, form):
    options, index = choice
    assert detect(form.format(index + 1), options) == index


@examples
@given(choices(), st.data())
def test_property_2_a_place_outside_the_list_gives_none(choice, data):
    options, _ = choice
    size = len(options)
    numbers = st.integers(max_value=0) | st.integers(min_value=size + 1)
    ordinals = [
        *ENGLISH[size:],
        *SHORT[size:],
        *PANG[size:],
        *IKA[size:],
        "eleventh",
        "twenty-first",
        "pang-11",
    ]
    assert detect(str(data.draw(numbers)), options) is None
    assert detect(data.draw(st.sampled_from(ordinals)), options) is None


@examples
@given(choices(), st.data())
def test_property_3_english_ordinals_pick_their_option(choice, data):
    options, index = choice
    result = explain(data.draw(english(index)), options)
    assert (result.index, result.strategy) == (index, SelectionStrategy.ENGLISH_ORDINAL)


@examples
@given(choices(), st.data())
def test_property_4_tagalog_ordinals_pick_their_option(choice, data):
    options, index = choice
    result = explain(data.draw(tagalog(index)), options)
    assert (result.index, result.strategy) == (index, SelectionStrategy.TAGALOG_ORDINAL)


@examples
@given(choices(), st.data())
def test_property_5_case_never_matters(choice, data):
    options, index = choice
    name = options[index]["name"]
    reply = data.draw(english(index) | tagalog(index) | st.sampled_from([name, f"yung {PANG[index]} po"]))
    mixed = "".join(c.upper() if data.draw(st.booleans()) else c.lower() for c in reply)
    assert detect(mixed, options) == index


@examples
@given(choices(), st.data())
def test_property_6_an_ordinal_is_found_in_a_phrase_as_a_whole_word(choice, data):
    options, index = choice
    ordinal = data.draw(english(index) | tagalog(index))
    phrases = ["yung {} po", "the {} one", "I want the {}, please", "gusto ko yung {}", "gimme the {}!"]
    phrase = data.draw(st.sampled_from(phrases))
    result = explain(phrase.format(ordinal), options)
    assert (result.index, result.strategy) == (index, SelectionStrategy.NATURAL_LANGUAGE)
    word = data.draw(st.sampled_from([ENGLISH[index], IKA[index]]))
    assert detect(phrase.format(data.draw(st.sampled_from([f"l{word}r", f"{word}ary"]))), options) is None


@examples
@given(choices(), st.data())
def test_property_7_a_name_or_part_that_one_option_has_picks_it(choice, data):
    options, index = choice
    name = options[index]["name"]
    given_name, family = name.split()
    part = data.draw(st.sampled_from([name, given_name, family, f"{family} {given_name}", family[:-1]]))
    others = [other["name"].lower().translate(PLAIN) for other in options if other["name"] != name]
    assume(not any(part.lower().translate(PLAIN) in other for other in others))
    result = explain(part, options)
    assert (result.index, result.strategy) == (index, SelectionStrategy.NAME_MATCH)


@examples
@given(choices(at_least=2), st.data())
def test_property_8_a_name_that_several_options_have_gives_none(choice, data):
    options, index = choice
    shared = options[index]["name"].split()[0]
    other = options[index - 1]
    other["name"] = data.draw(st.sampled_from([f"{shared} {other['name']}", options[index]["name"]]))
    assert detect(shared, options) is None


@examples
@given(choices(at_least=2), st.data())
def test_property_9_strategies_are_tried_in_order(choice, data):
    options, index = choice
    rival = (index + 1) % len(options)
    for reply, strategy in [
        (str(index + 1), SelectionStrategy.NUMBER),
        (data.draw(english(index)), SelectionStrategy.ENGLISH_ORDINAL),
        (data.draw(tagalog(index)), SelectionStrategy.TAGALOG_ORDINAL),
    ]:
        result = explain(reply, [option(reply) if n == rival else other for n, other in enumerate(options)])
        assert (result.index, result.strategy) == (index, strategy)
    assert detect(f"the {ENGLISH[index]} one, {options[rival]['name']}", options) == index

    options[rival]["name"] = f"{ENGLISH[index].title()} Solar"
    result = explain(f"{ENGLISH[index]} solar", options)
    assert (result.index, result.strategy) == (rival, SelectionStrategy.NAME_MATCH)


@examples
@given(distinct_words(12), st.integers(0, 2), st.integers(0, 2), st.booleans())
def test_property_20_any_field_of_an_option_can_be_named(parts, index, field, nested):
    keys, values = parts[:3], parts[3:]
    options = [dict(zip(keys, values[3 * n : 3 * n + 3], strict=True)) for n in range(3)]
    reply = options[index][keys[field]]
    if nested:
        options = [{"name": "Same", "context": fields} for fields in options]
    assert detect(reply, options) == index


@examples
@given(st.text(), st.lists(st.dictionaries(st.text(), st.none() | st.integers() | st.text()), max_size=4))
def test_any_text_gives_none_or_a_place_in_the_list(reply, options):
    assert detect(reply, options) in (None, *range(len(options)))
