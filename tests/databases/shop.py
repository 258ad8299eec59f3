"""A small made-up shop, in SQL that all three engines take, and a way to cut a server off."""

import socket
import threading
from contextlib import suppress

PEOPLE = [
    (1, "Francis Gays", "Cebu"),
    (2, "Francis Abad", "Davao"),
    (3, "José Peña", "Iloilo"),
    (4, "Maria O''Brien", "Cebu"),
    (5, "maria  o''brien", "Cebu"),
]
ORDERS = [
    (1, 1, "2025-01-05", "paid", 1200.50),
    (2, 1, "2025-02-10", "paid", 300.25),
    (3, 2, "2025-02-11", "open", 45.00),
    (4, 3, "2025-03-01", "paid", 980.00),
]
BY_CITY = (
    "SELECT c.city, sum(o.amount) AS total FROM orders o JOIN customers c ON c.id = o.customer_id "
    "GROUP BY c.city ORDER BY 2 DESC"
)
TOTALS = [["Cebu", 1500.75], ["Iloilo", 980.0], ["Davao", 45.0]]


def open_shop(server):
    shop, has_keys = server.fresh(), server.dialect != "trino"
    key, reference = (
        (" PRIMARY KEY", ", FOREIGN KEY (customer_id) REFERENCES customers (id)") if has_keys else ("", "")
    )
    shop.run(
        f"CREATE TABLE customers (id integer{key}, name varchar(60), city varchar(60))",
        f"CREATE TABLE orders (id integer{key}, customer_id integer, placed date, status varchar(9), "
        f"amount decimal(10, 2){reference})",
        "INSERT INTO customers VALUES " + ", ".join("({}, '{}', '{}')".format(*row) for row in PEOPLE),
        "INSERT INTO orders VALUES "
        + ", ".join("({}, {}, DATE '{}', '{}', {:.2f})".format(*row) for row in ORDERS),
    )
    return shop


class Relay:
    """A port that leads to a server while it is `up`. Until then, it takes connections and never answers."""

    def __init__(self, port):
        self._target, self._held = port, []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port, self.up = self._listener.getsockname()[1], None
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                self._held.append(client)
                if self.up:
                    self._held.append(server := socket.create_connection(("127.0.0.1", self._target)))
                    for pair in ((client, server), (server, client)):
                        threading.Thread(target=self._pass_on, args=pair, daemon=True).start()
                elif self.up is False:
                    client.close()

    def _pass_on(self, source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)

    def switch(self, up):
        """Drop every connection. From now on, it leads to the server or hangs up."""
        self.up = up
        while self._held:
            with self._held.pop() as held, suppress(OSError):
                held.shutdown(socket.SHUT_RDWR)

    def close(self):
        with self._listener, suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self.switch(up=False)
