"""Every secret here holds the mark, and no request to the model may."""

import io
import json

import pytest
import xlsxwriter

from api.ingest.manifest import Column, Table
from api.privacy.hidden import without_columns
from tests.deploy.test_isolation import mcp
from tests.servers import new_session
from tests.standin import call, calls, say, sql

MARK = "zqxmark"
USERS = (
    "name,email,password_hash,salary\n"
    f"Ana Cruz,ana@example.com,{MARK} one,100\nAna Lim,lim@example.com,{MARK} two,250\n"
    f"Ben Go,ben@example.com,{MARK} 3,5\n"
)
REACHING = [
    "SELECT password_hash FROM users",
    "SELECT * FROM users",
    "SELECT users FROM users",
    "SELECT concat_ws(' ', *COLUMNS(*)), #3 FROM users",
    "SELECT password_hash::INT FROM users",
    "SUMMARIZE users",
    "FROM _file0.t0",
    "FROM _file0.word_values",
    "FROM _file0.main.manifest",
    "FROM query_table('_fi' || 'le0.t0')",
    """WITH "_file0.t0" AS (SELECT 1) FROM query_table('_file0.t0')""",
    """FROM "_file0.t0" """,
    "PIVOT _file0.t0 ON password_hash",
    "FROM histogram(_file0.t0, password_hash)",
    "FROM users WHERE name = 'two'",
]


@pytest.fixture
def session(client):
    client.upload(session := new_session(), "users.csv", USERS).raise_for_status()
    return session


def told(gemini):
    return json.dumps(gemini.requests).lower()


def ask(client, gemini, session, *made, question="Tell me more, please"):
    gemini.script(*([calls(*made)] if made else []), say("Done."))
    return client.ask(session, question)


def test_no_prompt_search_query_or_error_gives_a_secret(client, gemini, session):
    tools = [call("find_values", term=term) for term in ("two", "zqx", "ana")] + [
        call("describe_table", table="users")
    ]
    tools += [
        call("run_statistical_test", test="chi_square", sql="SELECT name, password_hash FROM _file0.t0")
    ]

    answer = ask(client, gemini, session, *map(sql, REACHING), *tools, question="Who has one or two?")

    assert MARK not in told(gemini) and "ana cruz" in told(gemini)
    prompt = json.dumps(gemini.requests[0])
    assert "password_hash" not in prompt and "@example" not in prompt and "{emails}" in prompt
    everything = next(output for output in answer.outputs if output.get("sql") == "SELECT * FROM users")
    assert [column["name"] for column in everything["columns"]] == ["name", "email", "salary"]


def test_the_user_is_told_and_their_own_sql_sees_it(client, session):
    (table,) = client.get(f"/api/sessions/{session}/tables").json()["tables"]

    assert table["hidden"] == ["password_hash"] and '"password_hash"' in table["notes"][0]
    assert client.sql(session, "SELECT min(password_hash) FROM users").json()["rows"] == [[f"{MARK} 3"]]


def test_an_mcp_client_counts_as_a_model(serve):
    client = serve().client
    client.upload("s", "users.csv", USERS).raise_for_status()
    client.sql("s", "SELECT password_hash, count(*) FROM users GROUP BY 1").raise_for_status()
    made = [("list_tables", {}), ("recall_analyses", {}), ("find_values", {"term": "two"})]
    made += [
        ("execute_analytical_query", {"sql": "FROM users"}),
        ("query_model", {"model": "users", "dimensions": ["password_hash"]}),
    ]

    replies = "".join(mcp(client, "tools/call", name=name, arguments=given).text for name, given in made)

    assert MARK not in replies and "Ana Cruz" in replies


def test_a_choice_covers_the_history(client, gemini, session):
    place = f"/api/sessions/{session}/files/users.csv"
    assert "may be secret" in client.patch(place, json={"hidden": []}).json()["tables"][0]["notes"][0]
    ask(client, gemini, session, sql("FROM users"))
    assert MARK in told(gemini)

    assert client.patch(place, json={"hidden": ["salry"]}).status_code == 400
    client.patch(place, json={"hidden": ["Salary"]}).raise_for_status()
    client.upload(session, "users.csv", USERS).raise_for_status()
    gemini.requests.clear()
    ask(client, gemini, session, sql("FROM users"), call("recall_analyses"))
    assert MARK not in told(gemini) and "salary" not in told(gemini) and "ana cruz" in told(gemini)


@pytest.mark.parametrize(
    ("options", "hidden"),
    [
        ({"hidden": "salary"}, ["password_hash", "salary"]),
        ({"visible": "Password_Hash"}, None),
        ({"hidden": "salary", "visible": "password_hash"}, ["salary"]),
        ({"hidden": "salary", "visible": "salary"}, ["password_hash", "salary"]),
    ],
)
def test_hiding_a_column_shows_no_other(client, options, hidden):
    (table,) = client.upload(new_session(), "users.csv", USERS, **options).json()["tables"]
    assert table.get("hidden") == hidden


def test_a_new_file_with_a_secret_leaves_the_history_whole(client, gemini):
    client.upload(session := new_session(), "sites.csv", "site\nNorth\n").raise_for_status()
    ask(client, gemini, session, sql("FROM sites"))
    client.upload(session, "users.csv", USERS).raise_for_status()
    ask(client, gemini, session)

    assert "functionResponse" in json.dumps(gemini.requests[-1]["contents"])


def test_saved_questions_look_ups_and_saved_tables_do_not_pass_it_on(client, gemini):
    project = client.project({"users.csv": USERS})
    client.post(
        f"{project}/questions", json={"question": "All users", "sql": "FROM users"}
    ).raise_for_status()
    renamed = f"SELECT name, upper(password_hash) AS code FROM users WHERE password_hash <> '{MARK} x'"
    client.post(f"{project}/tables", json={"name": "codes", "sql": renamed}).raise_for_status()
    session = client.session_in(project)

    assert MARK in json.dumps(client.ask(session, "All users").outputs)
    assert "Ben Go" in json.dumps(client.ask(session, "find ben").chunks)
    ask(
        client,
        gemini,
        session,
        call("execute_analytical_query", sql="SELECT users::TEXT AS whole FROM users", save_as="mine"),
    )
    client.post(f"{project}/files", files={"file": ("users.csv", USERS + f"Cy,c@example.com,{MARK} 4,1\n")})
    answer = ask(client, gemini, session, sql("FROM codes"), sql("FROM mine"))

    assert MARK not in told(gemini) and [len(output["rows"]) for output in answer.outputs] == [4, 4]


def test_one_members_choice_holds_for_its_whole_series(client, gemini):
    session = new_session()
    client.upload(session, "pay_01.csv", f"name,remark\nAna,{MARK} a\n", hidden="remark").raise_for_status()
    client.upload(session, "pay_02.csv", f"Remark,name\n{MARK} b,Ben\n").raise_for_status()

    answer = ask(client, gemini, session, sql("FROM pay"), sql("FROM pay_02"), call("find_values", term="b"))

    assert MARK not in told(gemini) and len(answer.outputs) == 3


def test_a_cell_with_quotation_marks_is_taken_out_of_a_note_whole():
    note = f'In "name", row 3 ("Juan "Jun" Cruz | {MARK}") was left out.'
    table = Table("t0", None, 1, (Column("name", "VARCHAR"), Column("pay", "VARCHAR")), (note,))
    assert without_columns(table, ["pay"]).notes[1] == 'In "name", row 3 ("…") was left out.'


def test_cells_that_could_not_be_read_are_hidden_with_their_column(client, gemini):
    rows = "".join(f"P{n},{n}00\n" for n in range(1, 40))
    client.upload(session := new_session(), "pay.csv", f"name,salary\n{rows}Ana,{MARK}\n", hidden="salary")

    answer = ask(client, gemini, session, sql("FROM pay"))

    assert MARK not in told(gemini) and answer.outputs[0]["rows"][0] == ["P1"]


def test_a_warning_that_quotes_a_row_is_told_without_it(client, gemini):
    rows = "Ana,1,100\nBen,2,250\nCy,4,5\nDee,8,7\nTotal,791999,900\n"
    session = new_session()
    (table,) = client.upload(session, "pay.csv", f"name,total,amount\n{rows}", hidden="total").json()[
        "tables"
    ]
    client.upload(session, "fees.csv", f"payee,bonus,fee\n{rows}", hidden="bonus").raise_for_status()
    saved = {"name": "lean", "sql": "SELECT payee, fee FROM fees"}
    client.post(f"/api/sessions/{session}/tables", json=saved).raise_for_status()
    assert "791999" in json.dumps(table["warnings"])

    totals = ["SELECT sum(amount) FROM pay", "SELECT sum(fee) FROM fees", "SELECT sum(fee) FROM lean"]
    answer = ask(client, gemini, session, *map(sql, totals))

    assert "791999" not in told(gemini)
    assert [output["warnings"][0]["kind"] for output in answer.outputs] == ["reading"] * 3


@pytest.mark.parametrize(
    ("query", "hidden"),
    [
        ("SELECT name, salary * 12 AS email FROM users", ["email"]),
        ("FROM users AS a JOIN users AS b USING (name)", ["salary", "salary_1"]),
        ("SELECT name, to_json(u) AS whole FROM users AS u", ["whole"]),
        ("SELECT name, length(email) AS size FROM users", None),
    ],
)
def test_a_saved_table_hides_what_comes_from_a_hidden_column(client, query, hidden):
    client.upload(
        session := new_session(), "users.csv", "name,email,salary\nAna,a,100\nBen,b,5\n", hidden="salary"
    )

    tables = client.post(f"/api/sessions/{session}/tables", json={"name": "mine", "sql": query}).json()[
        "tables"
    ]

    assert next(table for table in tables if table["name"] == "mine").get("hidden") == hidden


def test_a_choice_outlasts_a_file_without_its_column_and_a_renamed_sheet(client):
    def read(name, content, **options):
        return client.upload(session, name, content, **options).json()["tables"][0]

    def book(sheet):
        with xlsxwriter.Workbook(content := io.BytesIO()) as workbook:
            page = workbook.add_worksheet(sheet)
            for number, row in enumerate([("who", "bonus"), ("Ana", 5), ("Ben", 7)]):
                page.write_row(number, 0, row)
        return content.getvalue()

    session = new_session()
    read("users.csv", USERS, hidden="salary")
    renamed = read("users.csv", USERS.replace("salary", "pay"))
    assert renamed["hidden"] == ["password_hash"] and 'no column "salary" to hide' in " ".join(
        renamed["notes"]
    )
    client.patch(f"/api/sessions/{session}/files/users.csv", json={"hidden": ["salary"]}).raise_for_status()
    assert read("users.csv", USERS)["hidden"] == ["password_hash", "salary"]

    session = new_session()
    read("book.xlsx", book("Jan"), sheets=json.dumps({"Jan": {"hidden": ["bonus"]}}))
    assert read("book.xlsx", book("Feb"))["hidden"] == ["bonus"]


def test_a_served_folders_choice_leaves_its_other_files_to_the_guess(spawn, gemini, tmp_path):
    (folder := tmp_path / "served").mkdir()
    (folder / "logins.csv").write_text(f"login,password\nana,{MARK}1\nben,{MARK}2\n")
    (folder / "sites.csv").write_text("site\nNorth\n")
    client = spawn(folder, "--hidden", "remark").client
    (folder / "notes.csv").write_text(f"who,remark\nAna,{MARK} a\nBen,{MARK} b\n")

    answer = ask(client, gemini, "s", sql("FROM logins"), sql("FROM notes"))

    assert MARK not in told(gemini) and len(answer.outputs) == 2


def test_the_model_is_told_why_a_measure_on_a_hidden_column_is_not_there(client, gemini, session):
    measures = "{logins: count(DISTINCT password_hash), pay: sum(salary)}"
    client.upload(session, "m.yaml", f"models:\n  users:\n    measures: {measures}\n").raise_for_status()

    made = [call("query_model", model="users", measures=[name]) for name in ("logins", "pay")]
    answer = ask(client, gemini, session, *made)

    assert "has hidden" in answer.of("tool-output-error")[0]["errorText"]
    assert answer.outputs[0]["rows"] == [[355]]
    assert "has hidden" in json.dumps(gemini.requests[0]) and "password_hash" not in told(gemini)
