"""Made-up files, and options like those that a search gives."""

import csv
import io

ENGLISH = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
SHORT = ["1st", "2nd", "3rd", *(f"{number}th" for number in range(4, 11))]
PANG = "una pangalawa pangatlo pang-apat panlima pang-anim pampito pangwalo pansiyam pansampu".split()  # noqa: SIM905
IKA = "una ikalawa ikatlo ikaapat ikalima ikaanim ikapito ikawalo ikasiyam ikasampu".split()  # noqa: SIM905


def as_csv(header, rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def option(name, site="Makati Tower", count=3):
    place = {"project": "payments.csv", "source": "payments", "column": "payee"}
    return {"name": name, **place, "count": count, "context": {"site": site}}


PAYEES = [
    ("Francis Gays", "Makati Tower", 150),
    ("Francis Santos", "Cebu Warehouse", 4),
    ("FRANCIS  SANTOS", "Cebu Warehouse", 2),
    ("Francis Uy", "Davao Clinic", 1),
    ("Francisco Reyes", "Davao Clinic", 3),
    ("José Peña", "Cebu Warehouse", 5),
    ("Juan Dela Cruz", "Makati Tower", 3),
    ("Juan De la Cruz", "Makati Tower", 1),
    ("Sean O'Brien", "Makati Tower", 2),
    ("Bjørn Straße", "Makati Tower", 1),
    ("Иван Петров", "Makati Tower", 1),
    ("北京建筑公司", "Makati Tower", 1),
    ("Total Gas", "Davao Clinic", 2),
    ("Bank of Luzon", "Davao Clinic", 2),
    ("Nora Velasco", "Davao Clinic", 2),
    ("Nora Ibarra", "Cebu Warehouse", 1),
]
MARIAS = ["Abad", "Belo", "Cuenca", "Dizon", "Espino", "Flores", "Gomez", "Hizon", "Ilagan", "Javier"]
MARIAS += ["Katigbak", "Lopez", "Mercado"]
PAYEES += [(f"Maria {family}", "Iloilo School", 14 - rank) for rank, family in enumerate(MARIAS)]
_ROWS = [(payee, site) for payee, site, count in PAYEES for _ in range(count)]

FILES = {
    "payments.csv": as_csv(
        ["receipt", "payee", "site", "amount"],
        [(f"OR-{1001 + number}", *row, 100 + number) for number, row in enumerate(_ROWS)],
    ),
    "crew.csv": as_csv(
        ["worker", "role", "hours"],
        [("Nora Velasco", "Painter", 8)] * 3 + [("Dindo Ramos", "Mason", 9)] * 2,
    ),
}
