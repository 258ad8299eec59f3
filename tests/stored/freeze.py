"""Record a data folder in today's format: `python -m tests.stored.freeze`, once for each new format."""

import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from api.settings import Settings
from api.stores.versioned import FORMAT
from tests.servers import ThreadServer
from tests.standin import KEY, StandIn, calls, say, sql

COSTS = "Costs of 2025\n\npayee,day,amount\nAna Cruz,03/04/2025,$10.50\nAna Lim,05/06/2025,$4.25\n"
MODEL = "models:\n  costs:\n    measures:\n      doubled: sum(amount) * 2\n"
QUERY = "SELECT payee, sum(amount) AS total FROM costs GROUP BY payee ORDER BY payee"
REVENUE = "SELECT site, sum(amount) AS revenue FROM net GROUP BY 1 ORDER BY 1"
PIE = {"type": "pie", "x": "site", "y": ["revenue"]}


def _anonymous(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def _project(client):
    def post(path, **body):
        client.post(f"/api/projects/monthly/{path}", **body).raise_for_status()

    client.upload("kept", "sales_2025_01.csv", "site,amount\nNorth,10\nSouth,-1\n").raise_for_status()
    client.ask("kept", "Remember: revenue excludes refunds")
    client.put("/api/projects/monthly", json={"name": "Monthly", "from_session": "kept"}).raise_for_status()
    post("files", files={"file": ("Sales Feb 2025.csv", "site,amount\nSouth,20\n")})
    post("tables", json={"name": "net", "sql": "FROM sales WHERE amount > 0"})
    post("questions", json={"question": "Revenue by site", "sql": REVENUE, "chart": PIE})
    client.ask("kept", "Revenue by site")


def main():
    with tempfile.TemporaryDirectory() as folder, closing(StandIn()) as gemini:
        with closing(
            ThreadServer(Settings(data_dir=folder, gemini_api_key=KEY, gemini_base_url=gemini.url))
        ) as server:
            client = server.client
            client.upload("books", "costs.csv", COSTS, date_order="dmy").raise_for_status()
            client.upload("books", "model.yaml", MODEL).raise_for_status()
            gemini.script(calls(sql(QUERY)), say("Ana Cruz got 10.50."))
            client.ask("books", "Who got what?")
            client.sql("books", "FROM costs, range(100) ORDER BY ALL").raise_for_status()
            _project(client)
        Path(folder, "state", "reserve").unlink()  # only filler, which is made again
        with tarfile.open(Path(__file__).with_name(f"format-{FORMAT}.tar.xz"), "x:xz") as archive:
            for name in ("state", "files"):
                archive.add(Path(folder, name), name, filter=_anonymous)


if __name__ == "__main__":
    main()
