"""Real Redis and S3 servers on loopback, and a relay with which a test can cut the way to one."""

import json
import os
import random
import shutil
import socket
import subprocess
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import redis
from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.servers import Client, wait_until

ACCESS_KEY, SECRET_KEY, REDIS_PASSWORD = "dummy-access-id", "dummy-bucket-secret", "dummy-redis-password"


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


def free_ports(count):
    """Below the range that the system hands out, so that no connection takes one before its server does."""
    ports = set()
    while len(ports) < count:
        with suppress(OSError), socket.create_server(("127.0.0.1", random.randrange(20000, 32000))) as probe:
            ports.add(probe.getsockname()[1])
    return list(ports)


class _Server:
    def _launch(self, folder, command):
        self._log = folder / "output.log"
        with self._log.open("ab") as output:
            self.process = subprocess.Popen(
                list(map(str, command)),
                cwd=folder,
                env={"PATH": os.environ["PATH"], "HOME": str(folder)},
                stdout=output,
                stderr=output,
            )

    def _wait(self, ready):
        wait_until(lambda: self.process.poll() is not None or ready(), 120)
        assert self.process.poll() is None, self._log.read_text()

    def close(self):
        self.process.kill()
        self.process.wait()


class RedisServer(_Server):
    """It keeps its data on disk, so that it can be killed and started again."""

    def __init__(self, folder):
        self._folder = folder
        (self.port,) = free_ports(1)
        self.url = f"redis://:{REDIS_PASSWORD}@127.0.0.1:{self.port}"
        self.start()

    def start(self):
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        options = ["--requirepass", REDIS_PASSWORD, "--appendonly", "yes", "--appendfsync", "no"]
        self._launch(self._folder, [*command, *options])
        self._wait(self._answers)

    def _answers(self):
        with suppress(redis.RedisError):
            return self.command("PING")

    def command(self, *words):
        with redis.Redis.from_url(self.url, decode_responses=True) as client:
            return client.execute_command(*words)

    def names(self):
        return set(self.command("KEYS", "*"))


class S3Server(_Server):
    """SeaweedFS, which checks the signature of every request once it is given an identity."""

    def __init__(self, folder):
        identity = {
            "name": "tests",
            "credentials": [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (folder / "identities.json").write_text(json.dumps({"identities": [identity]}))
        services = ("master", "volume", "filer", "s3")
        names = [f"{service}.port{grpc}" for service in services for grpc in ("", ".grpc")]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.port = ports["s3.port"]
        self.url = f"http://127.0.0.1:{self.port}"
        options = {
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "s3.ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 16,
            "volume.minFreeSpace": "10MiB",
            "filer.localSocket": "filer.sock",
            "s3.localSocket": "s3.sock",
            "s3.port.iceberg": 0,
            "s3.config": "identities.json",
            **ports,
        }
        command = [program("weed"), "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
        self._ports = ports
        self._launch(folder, command)

    def when_ready(self):
        self._wait(self._takes_a_file)
        return self

    def _takes_a_file(self):
        """A folder under /buckets is a bucket. In the server's first 15 seconds, a second write waits."""
        with suppress(httpx.TransportError, BaseError, OSError), Client(self.url) as client:
            client.post(f"http://127.0.0.1:{self._ports['filer.port']}/buckets/tanong/")
            for name in ("first", "second"):
                self._bucket().put(name, b"." * 100_000)
            return client.get("/tanong/ready").status_code == 403

    def _bucket(self, prefix=None):
        keys = {"access_key_id": ACCESS_KEY, "secret_access_key": SECRET_KEY, "region": "us-east-1"}
        options = {"client_options": {"allow_http": True}, "retry_config": {"max_retries": 0}}
        return S3Store("tanong", prefix=prefix, endpoint=self.url, **keys, **options)

    def names(self, files_url):
        return {item["path"] for item in self._bucket(files_url.rpartition("/")[2]).list().collect()}

    def close(self):
        super().close()
        for name, port in self._ports.items():  # it has no option for where these go
            Path(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)

    def variables(self, port=None):
        """The environment of a server with an empty part of the bucket to itself."""
        return {
            "TANONG_FILES_URL": f"s3://tanong/{uuid.uuid4().hex}",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port or self.port}",
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_REGION": "us-east-1",
        }

    def settings(self, port=None):
        return {name.removeprefix("TANONG_").lower(): value for name, value in self.variables(port).items()}


class Relay:
    """Passes connections on to a port, each piece `delay` seconds late. While it is `down`, it drops them all."""

    delay = 0
    lose_reply_to = None
    """Bytes. The next request that holds them is delivered, and its connection then dropped."""

    def __init__(self, target):
        self._target = target
        self._down = False
        self._sockets, self._threads = [], []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._accepting = threading.Thread(target=self._accept, daemon=True)
        self._accepting.start()

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                if self._down:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self._target))
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._threads.append(threading.Thread(target=self._pass, args=ends, daemon=True))
                    self._threads[-1].start()

    def _pass(self, source, target):
        with suppress(OSError):
            while (data := source.recv(65536)) and not self._down:
                time.sleep(self.delay)
                if self.lose_reply_to and self.lose_reply_to in data:
                    self.lose_reply_to = None
                    _hang_up([source])
                    target.sendall(data)
                    time.sleep(0.1)
                    break
                target.sendall(data)
        _hang_up([source, target])

    def down(self):
        self._down = True
        _hang_up(self._sockets)

    def up(self):
        self._down = False

    def close(self):
        _hang_up([self._listener])
        self._accepting.join()
        self.down()
        for thread in self._threads:
            thread.join()
        for each in (self._listener, *self._sockets):
            each.close()


def _hang_up(sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
