import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from api.chat import extract_clean_response
from api.chat.answer_filter import AnswerFilter

ENVELOPE = '{"success": true, "answer": "It is 5.", "session_id": "s", "error": null}'
UNWRAPPED = [
    (ENVELOPE, "It is 5."),
    (f"```json\n{ENVELOPE}\n```\n", "It is 5."),
    (f"```\n{ENVELOPE}\n```", "It is 5."),
    (f"```JSON {ENVELOPE}", "It is 5."),
    (f"```jsonc\n{ENVELOPE}\n```", "It is 5."),
    (f"\n\n  {ENVELOPE}\n", "It is 5."),
    (
        '{\n  "session_id": "s",\n  "results": [{"a": 1}],\n  "answer": "A } and a \\"q\\"."\n}',
        'A } and a "q".',
    ),
    ('{"answer": "Two\nlines, caf\\u00e9 \\ud83d\\ude00"}', "Two\nlines, café 😀"),
    ('{"success": true, "answer": 42}', "42"),
    (json.dumps({"success": True, "answer": ENVELOPE}), "It is 5."),
    (json.dumps({"success": True, "answer": "Run:\n```sql\nSELECT 1\n```"}), "Run:\n```sql\nSELECT 1\n```"),
    ('{"success": false, "answer": null, "error": "No such table"}', "No such table."),
    ('{"success": false, "error": {"message": "It broke."}}', "It broke."),
    ('{"success": false, "answer": "", "error": null}', "The question could not be answered."),
    ('{"success": true, "answer": "Cut in the mid', "Cut in the mid"),
    ('{"success": true, "answer": "Cut at \\u00', "Cut at"),
    ('{"success": true, "answer": "Whole.", "sess', "Whole."),
    (f"Here you go: {ENVELOPE}", "Here you go: It is 5."),
    (f"It is 5.\n\n{ENVELOPE}", "It is 5.\n\n"),
    (f"It is\n```json\n{ENVELOPE}\n```", "It is\n5."),
    (f"{ENVELOPE}\nIt is 5.", "It is 5."),
    (f"{ENVELOPE}\n{ENVELOPE}", "It is 5."),
    (f"It is **5**.\n{ENVELOPE}", "It is **5**.\n"),
    (repr(json.loads(ENVELOPE)), "It is 5."),
    (repr({"success": False, "answer": None, "error": 'It\'s "gone"'}), 'It\'s "gone".'),
    (f"```json\n{ENVELOPE[:-1]},}}\n```\nMore?", "It is 5.\n\nMore?"),
    ('{"success": true, "answer": "The "Cebu" site", "error": null}', 'The "Cebu" site'),
    ('{"success": true, "answer": "A 12" pipe", "error": null}', 'A 12" pipe'),
    ('{"success": true, "answer": "Costs \\$5\\nin all", "error": null}', "Costs \\$5\nin all"),
    ('{"answer": "It is 5.", "sql": "SELECT 5"}', "It is 5."),
    (f"{ENVELOPE} Anything else?", "It is 5.\n\nAnything else?"),
]
UNCHANGED = [
    "Plain prose, with {braces} and a `tick`.",
    "  Leading space stays.\n",
    '{"city": "Manila", "answer_count": 3}',
    '{"success": true, "rows": 3}',
    '{"question": "Why?", "answer": "Because."}',
    '{"outer": {"success": true, "answer": "x"}}',
    '[{"answer": "a"}, {"answer": "b"}]',
    '```json\n{"a": [1, 2]}\n```',
    f"```python\nreply = {ENVELOPE}\n```",
    f"The API gives `{ENVELOPE}`.",
    "```sql\nSELECT {'a': 1}\n```\nDone.",
    "A struct such as {'a': 1}, or {'answer': 42}.",
    '{"success": True, "rows": 3}',
    '{"unfinished": "and no envelope',
    "{",
    "``",
    "",
]


def streamed(text, cuts, earlier=""):
    answer, edges = AnswerFilter(earlier), [0, *sorted(cuts), len(text)]
    return "".join(answer.feed(text[a:b]) for a, b in pairwise(edges)) + answer.finish()


@pytest.mark.parametrize(("text", "expected"), [*UNWRAPPED, *((text, text) for text in UNCHANGED)])
def test_whole_and_letter_by_letter(text, expected):
    assert extract_clean_response(text) == expected
    assert streamed(text, range(len(text))) == expected


def test_prose_is_not_held_back():
    answer = AnswerFilter()
    for piece in ("The", " total {of", " all} is", " `5` ", "```sql\n", "SELECT 1"):
        assert answer.feed(piece) == piece


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is 5.", ""),
        ("It is 5. And rising.", "And rising."),
        ("It is 5.5 now.", "It is 5.5 now."),
        ("It is 6.", "It is 6."),
        (ENVELOPE, ""),
        (ENVELOPE.replace("5.", "5. And rising."), "And rising."),
    ],
)
def test_text_of_the_round_before_is_not_said_again(text, expected):
    assert streamed(text, range(len(text)), earlier="It is 5.") == expected


@pytest.mark.parametrize(
    ("earlier", "text", "expected"),
    [
        ("| a |\n| 5 |", "| a |\n| 5 |", ""),
        ("- Cebu: 5", "- Cebu: 5\n- Davao: 7", "- Davao: 7"),
        ("**It is 5.**", "**It is 5.** And rising.", "And rising."),
        ("Total", "Total spend is 5.", "Total spend is 5."),
    ],
)
def test_text_that_ends_no_sentence_repeats_only_as_whole_lines(earlier, text, expected):
    assert streamed(text, range(len(text)), earlier) == streamed(text, [], earlier) == expected


PIECES = (
    [text for text, _ in UNWRAPPED]
    + UNCHANGED
    + ["It is 5.", " ", "\n", "`", "```", "json", '"', "}", "\\", "1"]
)


@settings(max_examples=600)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=5),
    st.sampled_from(["", "It is 5.", "It is"]),
    st.data(),
)
def test_any_split_of_a_reply_gives_the_same_text(pieces, earlier, data):
    text = "".join(pieces)
    whole = streamed(text, [], earlier)
    assert streamed(text, data.draw(st.lists(st.integers(0, len(text)), max_size=12)), earlier) == whole
    assert streamed(text, range(len(text)), earlier) == whole


@given(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="{")), st.booleans(), st.booleans()
)
def test_any_answer_comes_out_of_its_envelope(answer, fenced, ascii_only):
    text = json.dumps({"success": True, "answer": answer, "error": None}, ensure_ascii=ascii_only)
    assert extract_clean_response(f"```json\n{text}\n```" if fenced else text) == answer.strip()


def test_a_broken_envelope_is_never_opened_at_the_cost_of_its_words():
    assert 'and "Davao": 5' in extract_clean_response(
        '{"success": true, "answer": "In "Cebu" 4, and "Davao": 5"}'
    )
    assert extract_clean_response('{"success": true, "answer": "It is 5.", "confidence": 0.9,}') == "It is 5."
