import pytest

from api.ingest.manifest import Column, Table
from api.privacy.disclosure import Disclosure
from api.privacy.sensitive_columns import contact_or_id, is_secret

WORDS = ["North", "South"]
OPAQUE = ["k3Jd9sLq", "Zp01mXa7"]
HEX = ["9f86d081884c7d659a2feaa0c55ad015", "60303ae22b998861bce3b28f33eec1be"]


def column(name, values, kind="VARCHAR"):
    common = tuple((value, 1) for value in values) if kind == "VARCHAR" else ()
    return Column(name, kind, 0, len(values), min(values, default=None), max(values, default=None), common)


@pytest.mark.parametrize(
    ("name", "values", "kind", "expected"),
    [
        *(
            (name, WORDS, "VARCHAR", True)
            for name in ("Password", "userPasswordHash", "APIKey", "client secret")
        ),
        ("refresh_token", [], "VARCHAR", True),
        ("card_pin", ["1234", "9999"], "BIGINT", True),
        ("token", OPAQUE, "VARCHAR", True),
        ("note", ["$2b$12$" + "a" * 30, "none"], "VARCHAR", True),
        ("config", ["postgresql://ana:pw@host/db"], "VARCHAR", True),
        ("value", ["sk_test_" + "x" * 12], "VARCHAR", True),
        ("c7", HEX, "VARCHAR", True),
        ("paid with", ["4111 1111 1111 1111", "5555555555554444", "378282246310005"], "VARCHAR", True),
        *(
            (name, WORDS, "VARCHAR", False)
            for name in ("secretary", "token_type", "has_password", "password_strength")
        ),
        ("password_changed", ["2025-01-01"], "DATE", False),
        ("token", ["BTC", "ETH"], "VARCHAR", False),
        ("credentials", ["MD", "RN", "DDS"], "VARCHAR", False),
        ("credentials", OPAQUE, "VARCHAR", True),
        ("secret", ["Yes", "No"], "VARCHAR", False),
        ("OTP", ["71", "98"], "BIGINT", False),
        ("PWD", ["Yes", "No"], "VARCHAR", False),
        ("salt", ["1", "12"], "BIGINT", False),
        ("pin_code", ["110001", "560034"], "BIGINT", False),
        ("order_id", HEX, "VARCHAR", False),
        ("commit", HEX, "VARCHAR", False),
    ],
)
def test_secrets_are_known_by_name_or_by_look(name, values, kind, expected):
    one = column(name, values, kind)
    assert is_secret(one, Table("t0", None, len(values), (one,))) is expected


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("contact", ["ana@example.com", "ben@example.org"], "emails"),
        ("c2", ["0917 555 0101", "+63 917 555 0102"], "phone numbers"),
        ("Billing Address", ["Purok 3, San Isidro, Antipolo"], "addresses"),
        ("where", ["12 Rizal St, Pasig", "4 Mabini Avenue"], "addresses"),
        ("logo", ["https://example.com/a.png"], "URLs"),
        ("order_no", ["ORD-0001", "ORD-0002"], "ids"),
        ("phone", ["Android", "iPhone"], None),
        ("email", ["Yes", "No"], None),
        ("country_id", ["PH", "SG"], None),
        ("site", WORDS, None),
    ],
)
def test_contacts_and_ids_are_told_from_categories(name, values, kind):
    assert contact_or_id(column(name, values)) == kind


def test_sql_loses_its_values_and_keeps_its_names():
    sql = """SELECT "it's", x2 FROM t /* Ana */ WHERE a = 'O''Neil' AND b > 1250.5 AND c = $$Ben$$ LIMIT 10 -- Cruz"""
    assert (
        Disclosure(values=False).sql(sql)
        == """SELECT "it's", x2 FROM t '…' WHERE a = '…' AND b > '…' AND c = '…' LIMIT 10 '…'"""
    )
