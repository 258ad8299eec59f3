"""The HTTP clients that the SDK is given, and a sentence for each way in which a machine's set-up breaks them."""

import os
import ssl
from urllib.request import getproxies

import httpx
import httpx2

from ...errors import ModelError, reason_of
from ..base import NotSetUp, Transient

_PROXY_VARIABLES = "HTTPS_PROXY and ALL_PROXY"


class Connection:
    """Left alone, the SDK loads the certificates three times, and uses an HTTP client that respx misses."""

    def __init__(self) -> None:
        try:
            # The SDK's own choice: the operating system's certificates, unless SSL_CERT_FILE or _DIR is set.
            self.certificates: ssl.SSLContext = httpx2.create_ssl_context()
        except OSError as error:
            reason = "it holds no certificate" if isinstance(error, ssl.SSLError) else reason_of(error)
            raise NotSetUp(f"The file that SSL_CERT_FILE names cannot be used: {reason}.") from None
        try:
            self.blocking = httpx.Client(verify=self.certificates)
            limits = httpx.Limits(max_connections=None, max_keepalive_connections=20)
            self.client = httpx.AsyncClient(verify=self.certificates, limits=limits)
        except ImportError:
            raise NotSetUp(
                f"A SOCKS proxy is set, so run `pip install socksio`, or unset {_PROXY_VARIABLES}."
            ) from None
        except (httpx.InvalidURL, ValueError):
            raise NotSetUp(_bad_proxy()) from None

    async def close(self) -> None:
        self.blocking.close()
        await self.client.aclose()


def _bad_proxy() -> str:
    """It quotes no value, since a proxy's URL may hold a password."""
    if any(entry.count(":") > 1 for entry in getproxies().get("no", "").split(",")):
        return "NO_PROXY has an IPv6 range or an address in brackets, which cannot be read, so take that out."
    return f"A proxy's address cannot be read, so check {_PROXY_VARIABLES}: each is like http://host:port."


def unreachable(error: Exception) -> ModelError:
    """For a request that got no connection."""
    if "CERTIFICATE_VERIFY_FAILED" in str(error) or isinstance(
        error.__context__, ssl.SSLCertVerificationError
    ):
        where = "the file that SSL_CERT_FILE names" if os.environ.get("SSL_CERT_FILE") else "this system"
        return NotSetUp(
            f"The certificate shown for Gemini is not trusted, so add your network's authority to {where}."
        )
    through = " and its proxy" if getproxies().keys() & {"https", "all"} else ""
    return Transient(f"Gemini could not be reached, so check the server's connection{through} and ask again.")
