"""Rules for every request that leaves, redirects and retries included."""

from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Self
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from deroman.crawler.errors import RequestFailed, SourceFailed
from deroman.crawler.sources import is_loopback
from deroman.crawler.spiders.base import SourceSpider


class Middleware:
    def __init__(self, spider: SourceSpider) -> None:
        self.spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        assert isinstance(crawler.spider, SourceSpider)
        return cls(crawler.spider)


class OwnHostOnly(Middleware):
    """Refuses any scheme, host or port but the configured one, so a token can go nowhere else."""

    def process_request(self, request: Request) -> None:
        if origin(request.url) != origin(Request(self.spider.source.address).url):
            raise RequestFailed(
                f"sent on to {origin(request.url)}, which is not the configured host"
            )
        request.meta["proxy"] = proxy_for(request.url)
        self.spider.authorize(request)


class Cookies(Middleware):
    """Keeps a forum's session. Scrapy's own downloads the public suffix list from other hosts."""

    def __init__(self, spider: SourceSpider) -> None:
        super().__init__(spider)
        self._jar = CookieJar()

    def process_request(self, request: Request) -> None:
        request.headers.pop("Cookie", None)  # a redirect carries the earlier request's
        self._jar.add_cookie_header(request)

    def process_response(self, request: Request, response: Response) -> Response:
        self._jar.extract_cookies(response, request)
        return response


class Politeness(Middleware):
    """Keeps to the budget, the request rate and the pauses that replies ask for."""

    async def process_request(self, request: Request) -> None:
        await self.spider.budget.spend()

    def process_response(self, request: Request, response: Response) -> Response:
        # Counting from the reply keeps the gap at the server, whatever the network's delays.
        self.spider.budget.rest(request.meta.get("intervals", 1))
        if seconds := pause_asked(response):
            self.spider.budget.pause(seconds)
        return response


def origin(url: str) -> str:
    parts = urlsplit(url)
    port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    return f"{parts.scheme}://{parts.hostname}:{port}"


def proxy_for(url: str) -> str | None:
    """The proxy that the environment names. Left to itself, Scrapy would ignore `ALL_PROXY`."""
    parts, proxies = urlsplit(url), getproxies()
    kind = parts.scheme if parts.scheme in proxies else "all"
    # Loopback is the one place where a token travels over plain HTTP, for a proxy to read.
    if kind not in proxies or is_loopback(url) or proxy_bypass(parts.netloc):
        return None
    proxy = proxies[kind] if "://" in proxies[kind] else f"http://{proxies[kind]}"
    if not proxy.lower().startswith(("http://", "https://")):
        raise SourceFailed(
            f"{kind.upper()}_PROXY names a proxy that a crawl cannot use: give an HTTP proxy, or "
            f"add {parts.hostname} to NO_PROXY to go direct"
        )
    return proxy


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1").strip()


def pause_asked(response: Response) -> float:
    """Seconds to wait, by `Retry-After` and by Mastodon's `X-RateLimit-*`."""
    now = datetime.now(UTC)
    pauses = [0.0]
    with suppress(ValueError):  # the server's own clock, where it tells it
        now = _http_date(header(response, "Date"))
    with suppress(ValueError):
        retry = header(response, "Retry-After")
        pauses.append(
            float(retry) if retry.isdigit() else (_http_date(retry) - now).total_seconds()
        )
    if header(response, "X-RateLimit-Remaining") == "0":
        with suppress(ValueError, TypeError):
            reset = datetime.fromisoformat(header(response, "X-RateLimit-Reset"))
            pauses.append((reset - now).total_seconds())
    return max(pauses)


def _http_date(text: str) -> datetime:
    moment = parsedate_to_datetime(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC)
