"""Properties 10 to 12: the saved question."""

from datetime import UTC, datetime, timedelta

import diskcache
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from api.clarify import ClarificationState, ClarificationType, ConversationHandler
from api.clarify.state import MAX_RESULTS
from api.settings import Settings
from api.stores import open_state

examples = settings(max_examples=100)
cells = st.none() | st.integers() | st.text(max_size=8) | st.floats(allow_nan=False, allow_infinity=False)
records = st.lists(st.dictionaries(st.text(max_size=5), cells, max_size=3), max_size=4)


@pytest.fixture(scope="module", params=["state store", "diskcache"])
def store(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("state")
    opened = (
        diskcache.Cache(folder) if request.param == "diskcache" else open_state(Settings(data_dir=folder))
    )
    yield opened
    opened.close()


@examples
@given(st.text(), st.text(), st.text(), records, records)
def test_property_10_saved_state_comes_back_whole(store, user, query, term, options, results):
    before = datetime.now(UTC)
    ConversationHandler(store).save_clarification(user, query, term, options, results)
    state = ClarificationState.from_dict(ConversationHandler(store).get_clarification(user))
    kind = ClarificationType.MULTIPLE_MATCHES
    assert state == ClarificationState(kind, user, query, term, options, results, state.timestamp, 1)
    assert before <= state.timestamp <= datetime.now(UTC)


@examples
@given(st.lists(st.text(), min_size=2, max_size=2, unique=True), records)
def test_property_11_one_users_state_is_never_anothers(store, users, options):
    mine, yours = users
    handler = ConversationHandler(store)
    handler.clear_clarification(yours)
    handler.save_clarification(mine, "mine", "term", options, [])
    assert handler.get_clarification(yours) is None
    handler.save_clarification(yours, "yours", "term", [], [])
    handler.clear_clarification(yours)
    assert handler.get_clarification(mine)["original_query"] == "mine"


@examples
@given(st.integers(0, 290) | st.integers(301, 10**7))
def test_property_12_old_state_reads_as_none_and_is_deleted(store, seconds):
    handler = ConversationHandler(store)
    handler.save_clarification("aged", "find x", "x", [], [])
    then = datetime.now(UTC) - timedelta(seconds=seconds)
    aged = store.get("aged/clarification") | {"timestamp": then.isoformat()}
    store.set("aged/clarification", aged)
    assert handler.is_expired(aged) == (seconds > 300)
    assert (handler.get_clarification("aged") is None) == (seconds > 300)
    assert (store.get("aged/clarification") is None) == (seconds > 300)


def test_a_state_takes_its_own_time_limit_and_local_time():
    then = datetime.now() - timedelta(minutes=2)
    state = ClarificationState(ClarificationType.MULTIPLE_MATCHES, "u", "find x", "x", [], [], then)
    assert (state.is_expired(), state.is_expired(ttl_minutes=1)) == (False, True)


def test_results_are_capped(store):
    handler = ConversationHandler(store)
    handler.save_clarification("u", "find x", "x", [], [{"n": n} for n in range(5000)])
    assert len(handler.get_clarification("u")["last_results"]) == MAX_RESULTS


def test_nothing_in_place_of_results_or_of_a_state(tmp_path):
    with diskcache.Cache(tmp_path) as store:
        handler = ConversationHandler(store)
        handler.save_clarification("ana", "find x", "x", [{"name": "X"}], None)
        state = handler.get_clarification("ana")
        assert state["last_results"] == []
        assert not handler.is_expired({"timestamp": state["timestamp"]})
        assert handler.is_expired(handler.get_clarification("bo"))
