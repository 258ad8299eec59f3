"""Every cell here is marked, and with `TANONG_MODEL_SEES=schema` no request to the model may hold one."""

import json
import re

from tests.deploy.test_isolation import mcp
from tests.standin import call, calls, responses, say, sql

MARKS = re.compile(r"(?i).{0,80}(?:zqx|7919\d\d|1987-).{0,20}")
COSTS = (
    "Zqx title\n\npayee,site,day,amount,code\n"
    "Ana Zqxcruz,Zqxnorth,1987-03-04,791901,1\nAna Zqxlim,zqxnorth,1987-04-05,791902,2\n"
    "Ben Zqxgo,Zqxsouth,1987-05-06,791903,zqx\nTotal,,,791999,\n"
)
BY_SITE = "SELECT site, sum(amount) AS total FROM costs GROUP BY 1"
CALLS = [
    sql(BY_SITE),
    sql("SELECT payee::INT FROM costs"),
    sql("SELECT error(payee) FROM costs"),
    sql("SELECT nope FROM costs"),
    sql("PIVOT costs ON site USING sum(amount)"),
    sql("SELECT map([payee], [amount]), * FROM costs WHERE payee = 'Ana' OR amount > 0"),
    sql("FROM costs WHERE site = 'north'"),
    sql("SUMMARIZE costs"),
    call(
        "execute_analytical_query", sql="PIVOT costs ON payee USING sum(amount) GROUP BY day", save_as="wide"
    ),
    call("describe_table", table="costs"),
    call("find_values", term="ana"),
    call("ask_which", term="ana"),
    call("query_model", model="costs", dimensions=["site"], measures=["total_amount"]),
    call("query_model", model="costs", measures=["count"], filters=[{"dimension": "payee", "value": "ana"}]),
    call("run_statistical_test", test="anova", sql="SELECT site, amount FROM costs"),
    call("recall_analyses"),
]


def marks_in(value):
    return MARKS.findall(re.sub(r"r\d+-[0-9a-f]+", "", json.dumps(value)))


def test_no_value_reaches_the_model_by_any_path(serve, gemini):
    open_handed = serve()
    client = open_handed.client
    project = client.project({"costs.csv": COSTS})
    session = client.session_in(project)
    gemini.script(calls(sql("FROM costs")), say("Ana Zqxcruz got 791901."))
    for _ in range(9):
        client.ask(session, "Who got most?" if not _ else "find ben")
    assert marks_in(gemini.requests)
    open_handed.close()

    client = serve(model_sees="schema").client
    gemini.requests.clear()
    north = "FROM costs WHERE site = 'Zqxnorth'"
    client.post(f"{project}/questions", json={"question": "Costs up north", "sql": north}).raise_for_status()
    client.post(f"{project}/tables", json={"name": "north", "sql": north}).raise_for_status()
    client.sql(session, BY_SITE).raise_for_status()
    client.ask(session, "Costs up north")
    client.ask(session, "total amount for Zqxsouth", suggested=True)
    (offered,) = client.ask(session, "find ana").data("clarification")
    client.ask(session, offered["options"][0]["name"], choice={"id": offered["id"], "index": 0})
    gemini.script(calls(*CALLS), say("The table shows it."))
    answer = client.ask(session, "What were Ana's costs in the north?")
    replies = responses(gemini.requests[-1])
    gemini.script(
        calls(sql("FROM wide"), call("describe_table", table="wide"), call("recall_analyses")), say("There.")
    )
    client.ask(session, "And the wide one?")

    assert marks_in(gemini.requests) == []
    assert replies[0]["row_count"] >= 3 and replies[0]["columns"][1]["name"] == "total"
    assert '"nope" not found' in replies[3]["error"] and "TRY_CAST" in replies[1]["error"]
    assert "find_values" not in json.dumps(
        gemini.requests[0]["tools"] + [gemini.requests[0]["systemInstruction"]]
    )
    shown = next(output for output in answer.outputs if output.get("sql") == BY_SITE)
    assert ["Zqxsouth", 791903] in shown["rows"] and answer.data("chart")


def test_nor_an_mcp_client(serve):
    client = serve(model_sees="schema").client
    client.upload("s", "costs.csv", COSTS).raise_for_status()
    made = [
        ("list_tables", {}),
        *((one["functionCall"]["name"], one["functionCall"]["args"]) for one in CALLS),
    ]

    replies = [mcp(client, "tools/call", name=name, arguments=given).json() for name, given in made]

    assert marks_in(replies) == [] and replies[1]["result"]["structuredContent"]["row_count"] >= 3
