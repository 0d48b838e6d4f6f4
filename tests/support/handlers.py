"""The download handlers, and the ways to a site, that the wire tests run over."""

import json

_HTTPX = "scrapy.core.downloader.handlers._httpx.HttpxDownloadHandler"
HANDLERS = {
    "aiohttp": {},
    "twisted": {"TWISTED_REACTOR_ENABLED": True},
    "httpx": {"DOWNLOAD_HANDLERS": json.dumps({"http": _HTTPX, "https": _HTTPX})},
}
# The resolver rejects a name that starts with a hyphen without asking any server.
UNRESOLVABLE = "http://-nowhere.invalid"


def route(work, serve, tls, way, respond):
    """Return a site that is reached over http, https, or https through a proxy; and the proxy."""
    proxy = serve()
    if way == "proxy":
        work.environment["https_proxy"] = proxy.url
    return serve(respond, tls=None if way == "http" else tls), proxy
