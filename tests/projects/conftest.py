import pytest

SALES = (
    "day,site,kind,amount\n2025-01-05,North,sale,100\n2025-01-09,South,sale,50\n2025-01-20,North,refund,30\n"
)
MORE_SALES = SALES + "2025-02-02,South,sale,400\n"


@pytest.fixture
def project(client):
    return client.project({"sales.csv": SALES})


def put_file(client, place, name, content):
    return client.post(f"{place}/files", files={"file": (name, content)}).raise_for_status().json()


def rows(client, place, sql):
    response = client.post(f"{place}/sql", json={"sql": sql})
    assert response.status_code == 200, response.text
    return response.json()["rows"]


def save(client, place, name, sql):
    return client.post(f"{place}/tables", json={"name": name, "sql": sql})


def tables(client, place):
    return {table["name"]: table for table in client.get(f"{place}/tables").json()["tables"]}


def url(session):
    return f"/api/sessions/{session}"
