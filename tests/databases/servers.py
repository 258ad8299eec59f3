"""Real database servers on loopback. Each starts once in a run, is shared by its processes, and ends with it.

`TEST_SERVERS_OWNER=PID` ties them to that process instead, so that they stay up from one run to the next.
"""

import fcntl
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import tempfile
import uuid
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

import pytest
import trustme

from tests.deploy.backends import free_ports
from tests.servers import wait_until

PASSWORD = "dummy p@ss/wörd#1"
_PATH = os.pathsep.join(
    [os.environ["PATH"], "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
)


def program(name):
    return shutil.which(name, path=_PATH) or pytest.skip(f"{name} is not on PATH")


@dataclass(frozen=True)
class Server:
    """One database on a server, as its administrator."""

    folder: Path
    port: int
    name: str = ""

    @classmethod
    def shared(cls):
        owner = os.environ.get("TEST_SERVERS_OWNER") or (
            os.getppid() if "PYTEST_XDIST_WORKER" in os.environ else os.getpid()
        )
        pytest.importorskip(cls.module)
        program(cls.command)
        # Not in pytest's own folder, which the user `postgres` may not enter.
        folder = Path(tempfile.gettempdir(), f"tanong-{cls.__name__.lower()}-{owner}")
        folder.mkdir(exist_ok=True)
        with (folder / "port").open("a+") as state:
            fcntl.flock(state, fcntl.LOCK_EX)
            state.seek(0)
            if port := state.read():
                return cls(folder, int(port))
            server = cls(folder, free_ports(1)[0])
            server.launch(server.prepare(), owner)
            state.write(str(server.port))
        return server

    def launch(self, command, owner):
        """In the background, under a shell that ends it and removes its folder once the owner is gone."""
        watch = f"while kill -0 {owner}; do sleep 1; done; kill -{self.signal} $!; wait; rm -r {self.folder}"
        with (self.folder / "output.log").open("ab") as log:
            script = f"({shlex.join(map(str, command))} & {watch}) &"
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "start_new_session": True}
            subprocess.run(["sh", "-c", script], cwd=self.folder, check=True, **options)

    def when_ready(self):
        def answers():
            with suppress(Exception):
                return self.run(self.probe)

        wait_until(answers, 240)
        return self

    def certificate(self):
        """For `localhost` only. Its authority is in ca.pem."""
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.folder / "ca.pem")
        authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(
            self.folder / "server.pem"
        )
        (self.folder / "server.pem").chmod(0o600)
        return self.folder / "server.pem"

    def fresh(self):
        """A new, empty database on the same server. In Trino, it is a schema of the catalog `memory`."""
        name = f"t{uuid.uuid4().hex[:12]}"
        self.run(f"CREATE DATABASE {name}")
        return replace(self, name=name)

    def as_user(self, user, password=PASSWORD, host="127.0.0.1", port=None):
        return f"{self.scheme}://{user}:{quote(password, safe='')}@{host}:{port or self.port}/{self.name}"

    @property
    def url(self):
        return self.as_user("boss")

    probe = "SELECT 1"
    signal = "KILL"


@dataclass(frozen=True)
class Postgres(Server):
    name: str = "postgres"
    dialect, scheme, module, command, signal = "postgres", "postgresql", "psycopg", "initdb", "QUIT"

    def prepare(self):
        (self.folder / "password").write_text(PASSWORD)
        pem, user = self.certificate(), []
        if os.getuid() == 0:  # which PostgreSQL refuses
            user = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]
            for path in (self.folder, pem):
                shutil.chown(path, "postgres")
        create = [
            program("initdb"),
            "-D",
            "data",
            "-U",
            "boss",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-N",
        ]
        subprocess.run(
            [*user, *create, "-E", "UTF8", "--no-locale"], cwd=self.folder, check=True, capture_output=True
        )
        options = {"fsync": "off", "ssl": "on", "ssl_cert_file": pem, "ssl_key_file": pem}
        start = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", self.folder]
        return [*user, *start, *(f"--{name}={value}" for name, value in options.items())]

    def run(self, *statements):
        import psycopg

        with psycopg.connect(self.url, autocommit=True, sslmode="disable") as connection:
            for statement in statements:
                cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def running(self, text):
        """How many running queries hold this text."""
        return self.run(
            f"SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query LIKE '/* tanong%{text}%'"
        )[0][0]


@dataclass(frozen=True)
class MariaDb(Server):
    name: str = "tests"
    dialect, scheme, module, command = "mysql", "mysql", "pymysql", "mariadbd"

    def prepare(self):
        pem = self.certificate()
        (self.folder / "start.sql").write_text(
            f"SET NAMES utf8mb4;\nCREATE DATABASE tests;\nCREATE USER boss@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
            "GRANT ALL ON *.* TO boss@'127.0.0.1' WITH GRANT OPTION;\n"
        )
        common = ["--no-defaults", f"--datadir={self.folder}/data", *["--user=root"] * (os.getuid() == 0)]
        subprocess.run(self.installer(common), check=True, capture_output=True)
        options = {
            "bind-address": "127.0.0.1",
            "port": self.port,
            "socket": self.folder / "socket",
            "init-file": self.folder / "start.sql",
            "character-set-server": "utf8mb4",
            "innodb-flush-log-at-trx-commit": 0,
            "max-allowed-packet": "1G",
            "secure-file-priv": "",
            "skip-name-resolve": 1,
            "ssl-cert": pem,
            "ssl-key": pem,
        }
        return [program(self.command), *common, *(f"--{name}={value}" for name, value in options.items())]

    def installer(self, common):
        return [
            program("mariadb-install-db"),
            *common,
            "--auth-root-authentication-method=normal",
            "--skip-test-db",
        ]

    def run(self, *statements):
        import pymysql

        login = {"host": "127.0.0.1", "port": self.port, "user": "boss", "password": PASSWORD.encode()}
        with closing(pymysql.connect(**login, database=self.name, autocommit=True)) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall())

    def running(self, text):
        return self.run(
            f"SELECT count(*) FROM information_schema.processlist WHERE info LIKE '/* tanong%{text}%'"
        )[0][0]


@dataclass(frozen=True)
class MySql(MariaDb):
    """Oracle's MySQL, which takes MariaDB's place when `TEST_MYSQLD` is the path of its `mysqld`."""

    command = os.environ.get("TEST_MYSQLD", "")

    def prepare(self):
        return [*super().prepare(), "--mysqlx=OFF", "--skip-log-bin"]

    def installer(self, common):
        return [self.command, *common, "--initialize-insecure"]


@dataclass(frozen=True)
class Trino(Server):
    """conda-forge's build, with the catalogs `tpch` and `memory`."""

    name: str = "tpch/tiny"
    dialect, scheme, module, command = "trino", "trino", "trino", "trino-server"
    probe = "SELECT count(*) FROM tpch.tiny.region"

    def prepare(self, config=None, java=("-Xmx1G", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")):
        prefix = Path(program(self.command)).resolve().parents[1]
        home = prefix / "opt/trino-server"
        for folder in ("etc/catalog", "plugin"):
            (self.folder / folder).mkdir(parents=True)
        for name, extra in (("tpch", "tpch.column-naming=STANDARD"), ("memory", "")):
            (self.folder / "plugin" / name).symlink_to(home / "plugin" / name)
            (self.folder / f"etc/catalog/{name}.properties").write_text(f"connector.name={name}\n{extra}\n")
        (self.folder / "plugin/passwords").symlink_to(home / "plugin/password-authenticators")
        hashed = hashlib.pbkdf2_hmac("sha1", PASSWORD.encode(), b"salt", 1000).hex()
        (self.folder / "etc/passwords").write_text(f"boss:1000:{b'salt'.hex()}:{hashed}\n")
        (self.folder / "etc/password-authenticator.properties").write_text(
            "password-authenticator.name=file\nfile.password-file=etc/passwords\n"
        )
        (self.folder / "tls-port").write_text(str(free_ports(1)[0]))
        signing_in = {
            "http-server.https.enabled": True,
            "http-server.https.port": self.tls_port,
            "http-server.https.keystore.path": self.certificate(),
            "http-server.authentication.type": "PASSWORD",
            "http-server.authentication.allow-insecure-over-http": True,
        }
        settings = {
            "internal-communication.shared-secret": "dummy-secret",
            "http-server.http.port": self.port,
            "http-server.log.enabled": False,
            "discovery.uri": f"http://127.0.0.1:{self.port}",
            "plugin.dir": self.folder / "plugin",
            **(config or signing_in),
        }
        lines = (
            f"{name}={json.dumps(value) if isinstance(value, bool) else value}\n"
            for name, value in settings.items()
        )
        (self.folder / "etc/config.properties").write_text("".join(lines))
        properties = {
            "config": "etc/config.properties",
            "node.environment": "test",
            "node.bind-ip": "127.0.0.1",
            "node.internal-address": "127.0.0.1",
            "jdk.attach.allowAttachSelf": "true",
        }
        defined = (f"-D{name}={value}" for name, value in properties.items())
        return [prefix / "bin/java", *java, *defined, "-cp", home / "lib/*", "io.trino.server.TrinoServer"]

    @property
    def tls_port(self):
        return int((self.folder / "tls-port").read_text())

    def fresh(self):
        name = f"t{uuid.uuid4().hex[:12]}"
        self.run(f"CREATE SCHEMA memory.{name}")
        return replace(self, name=f"memory/{name}")

    def as_user(self, user, password="", host="127.0.0.1", port=None):
        return f"trino://{user}{password and ':' + quote(password, safe='')}@{host}:{port or self.port}/{self.name}"

    def run(self, *statements):
        from trino.dbapi import connect

        catalog, schema = self.name.split("/")
        with closing(
            connect("127.0.0.1", self.port, user="boss", catalog=catalog, schema=schema)
        ) as connection:
            return [
                [tuple(row) for row in connection.cursor().execute(one).fetchall()] for one in statements
            ][-1]

    def running(self, text):
        return self.run(
            "SELECT count(*) FROM system.runtime.queries "
            f"WHERE state NOT IN ('FINISHED', 'FAILED') AND query LIKE '/* tanong%{text}%'"
        )[0][0]
