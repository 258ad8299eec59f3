"""What is sent to a bucket, as seen by one that has no bulk delete and is strict about tokens."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from api.settings import Settings
from api.stores import open_files


class Bucket(BaseHTTPRequestHandler):
    def answer(self):
        token = self.headers["x-amz-security-token"]
        self.server.seen.append((self.command, token))
        status, body = 200, b"<ListBucketResult></ListBucketResult>"
        if token != self.server.token:
            status, body = 400 if token else 403, b"<Error><Code>InvalidToken</Code></Error>"
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_DELETE = answer

    def log_message(self, *arguments):
        pass


@pytest.mark.parametrize(
    ("key", "on_vercel", "belongs", "tries"),
    [
        ("AKIAEXAMPLE", True, False, 1),
        ("AKIAEXAMPLE", False, False, 1),
        ("ASIAEXAMPLE", True, True, 1),
        ("another-service", True, False, 2),
        ("another-service", True, True, 3),
        ("another-service", False, True, 2),
        ("another-service", False, False, 3),
    ],
)
def test_a_token_goes_only_with_its_own_keys(monkeypatch, tmp_path, key, on_vercel, belongs, tries):
    monkeypatch.setenv("AWS_SESSION_TOKEN", "from-the-environment")
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as bucket:
        bucket.seen, bucket.token = [], "from-the-environment" if belongs else None
        threading.Thread(target=bucket.serve_forever, args=(0.01,), daemon=True).start()
        settings = Settings(
            data_dir=tmp_path,
            files_url="s3://bucket/prefix",
            aws_access_key_id=key,
            aws_secret_access_key="secret",
            aws_endpoint_url=f"http://127.0.0.1:{bucket.server_port}",
            on_vercel=on_vercel,
        )
        try:
            (store := open_files(settings)).delete("a/b")
            assert ("Security-Token" in store.upload_url("a/b")) == belongs
        finally:
            bucket.shutdown()
    assert (len(bucket.seen), bucket.seen[-1]) == (tries, ("DELETE", bucket.token))
