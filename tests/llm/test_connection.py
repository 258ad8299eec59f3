"""What a machine's certificates, proxies and key do to a question."""

import ssl
import sys
from contextlib import closing

import pytest
import trustme

from api.llm.base import NotSetUp
from api.llm.gemini.adapter import Gemini
from api.settings import Settings
from tests.standin import KEY, StandIn


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("ALL_PROXY", "socks5://ana:hush@127.0.0.1:9", "SOCKS proxy"),
        ("ALL_PROXY", "socks://ana:hush@127.0.0.1:9", "proxy's address cannot be read"),
        ("HTTPS_PROXY", "http://ana:hush@127.0.0.1:port", "proxy's address cannot be read"),
        ("NO_PROXY", "localhost,fd00::/8", "NO_PROXY has an IPv6"),
        ("NO_PROXY", "[::1]", "NO_PROXY has an IPv6"),
        ("SSL_CERT_FILE", "no-such-hush.pem", "SSL_CERT_FILE names cannot be used: no such file"),
        ("SSL_CERT_FILE", __file__, "it holds no certificate"),
    ],
)
def test_a_broken_set_up_is_a_sentence(monkeypatch, variable, value, words):
    monkeypatch.delenv(variable.lower(), raising=False)
    monkeypatch.setenv(variable, value)
    with pytest.raises(NotSetUp, match=words) as caught:
        Gemini(Settings(), KEY)
    assert "hush" not in str(caught.value)


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere, the system's certificates are not a file.")
def test_an_authority_is_trusted_once_the_operating_system_has_it(serve, monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "system.pem")
    for variable in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(variable, raising=False)

    with closing(StandIn(tls=tls)) as gemini:
        assert (
            "certificate shown for Gemini is not trusted"
            in serve(gemini_base_url=gemini.url).client.ask("s", "Why is that?").error
        )
        system = ssl.get_default_verify_paths()._replace(openssl_cafile=str(tmp_path / "system.pem"))
        monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: system)
        assert serve(gemini_base_url=gemini.url).client.ask("s", "Why is that?").text == "Fine."


def test_a_bad_key_does_not_block_plain_questions_and_its_error_says_where_it_is_set(serve):
    pasted, fixed = serve(gemini_api_key=None).client, serve(gemini_api_key="wrong").client
    assert pasted.put("/api/key", json={"key": "wrong"}).status_code == 204

    for client, where, not_there in (
        (pasted, "chat page", "GEMINI_API_KEY"),
        (fixed, "GEMINI_API_KEY", "page"),
    ):
        session = client.with_sample()
        plain, other = client.ask(session, "average hours by role"), client.ask(session, "Why so?")
        assert plain.error is None and len(plain.outputs[0]["rows"]) > 1
        assert plain.data("notice") == [{"message": other.error}]
        assert where in other.error and not_there not in other.error
