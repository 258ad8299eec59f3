"""A small index, a part of a large one, and the query that ranks in SQL must all find the same."""

import random
from dataclasses import replace

import pytest

from api.search import small_index as module
from api.search.matches import text_columns
from api.search.mentions import mentions
from tests.people import FILES, PAYEES, as_csv

WORDS = sorted({word for payee, site, _ in PAYEES for word in f"{payee} {site}".split() if word.isascii()})


def found(talk, question):
    options = {"ignore": {"the"}, "weak": {"of", "total", "bank"}, "as_typed": {"tower"}, "limit": 100}
    return [replace(match, key="") for match in talk.run(mentions(talk.workspace, question, **options))]


def misspelt(rng, word):
    at = rng.randrange(len(word))
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    return head + rng.choice([tail, f"x{tail}", f"x{letter}{tail}", tail[:1] + letter + tail[1:]])


def questions():
    rng = random.Random(1)
    yield from (f"What did {payee} get at {site}?" for payee, site, _ in PAYEES[:17])
    yield from ("fransisko", "warehause wharehouze", "петрав", "or 1001", "total", "maria")
    for _ in range(60):
        words = rng.sample(WORDS, rng.randint(1, 5))
        yield " ".join(misspelt(rng, word) if rng.random() < 0.4 else word for word in words)


def test_memory_and_sql_find_the_same_values_in_the_same_order(talk, monkeypatch):
    assert talk.run(module._whole(talk.workspace, text_columns(talk.workspace)))
    in_memory = {question: found(talk, question) for question in questions()}

    monkeypatch.setattr(module, "_FEW_VALUES", 0)
    assert {question: found(talk, question) for question in questions()} == in_memory
    monkeypatch.setattr(module, "_FEW_ENTRIES", 0)
    assert {question: found(talk, question) for question in questions()} == in_memory
    assert sum(any(match.fuzzy for match in matches) for matches in in_memory.values()) > 20


def test_a_second_question_needs_no_query(talk_about, monkeypatch):
    talk = talk_about(FILES)
    found(talk, "Nora")
    monkeypatch.setattr(type(talk.workspace), "query_index", lambda *_: pytest.fail("It ran a query."))

    assert [match.name for match in found(talk, "Is Dindo Ramoz paid?")] == ["Dindo Ramos"]


def test_long_texts_are_not_kept_in_memory(talk_about):
    notes = [(n, f"Note {n} " + "and so on " * 60 + "leak" * (n == 7)) for n in range(200)]
    talk = talk_about({"notes.csv": as_csv(["id", "note"], notes)})

    assert talk.run(module._whole(talk.workspace, text_columns(talk.workspace))) is None
    assert [match.name[:7] for match in found(talk, "leak")] == ["Note 7 "]
