"""Which addresses the web tools may reach."""

import asyncio
import ipaddress
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx2
from django.utils.translation import gettext as _

from aitools import Denied, ToolError
from aitools.conf import get_settings

# On an IPv6-only network, these stand for the IPv4 address in their last 32 bits.
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_IPV6_UNICAST = ipaddress.ip_network("2000::/3")
# Azure's platform service has a public number, but is only reachable from inside.
_AZURE_PLATFORM = ipaddress.ip_address("168.63.129.16")
# Not the event loop's own threads: it waits for those when it closes, whatever the time limit.
_resolvers = ThreadPoolExecutor(16, "aitools-dns")


def parse_url(text: str) -> httpx2.URL:
    """Checks and requests use this one parser, so they cannot disagree about the host."""
    try:
        url = httpx2.URL(text.strip())
        usable = url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 2**16
    except (httpx2.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise ToolError(_("Give a whole address that starts with https:// or http://."))
    if url.userinfo:
        raise ToolError(_("An address may not hold a user name or password."))
    return url.copy_with(fragment=None)


def is_listed(url: httpx2.URL, hosts: list[str]) -> bool:
    """An entry is a host, or a host and port. With a dot in front it covers subdomains too."""
    names = {url.host, url.raw_host.decode()}
    port = url.port or (443 if url.scheme == "https" else 80)
    names |= {f"{name}:{port}" for name in names}
    return any(
        name == entry or (entry.startswith(".") and f".{name}".endswith(entry))
        for entry in (host.strip().lower() for host in hosts)
        for name in names
    )


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if ip in _NAT64:
            ip = ipaddress.IPv4Address(ip.packed[-4:])
        elif ip not in _IPV6_UNICAST or ip.sixtofour or ip.teredo:
            return False
    return ip.is_global and not ip.is_multicast and ip != _AZURE_PLATFORM


async def resolve(host: str) -> list[str]:
    lookup = _resolvers.submit(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
    found = await asyncio.wrap_future(lookup)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


async def permitted_addresses(url: httpx2.URL) -> list[str]:
    """The host's addresses. Connect to these, and not by name: the next answer may differ."""
    try:
        addresses = await resolve(url.raw_host.decode())
    except (OSError, UnicodeError):
        raise ToolError(_("There is no host called %s.") % url.host) from None
    if all(map(is_public, addresses)) or is_listed(url, get_settings().PRIVATE_HOSTS):
        return addresses
    raise Denied(_("%s has a private address, and settings do not allow that host.") % url.host)
