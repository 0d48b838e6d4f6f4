"""A site cannot lead the crawl to a private address that the user did not name."""

import socket
from collections.abc import Callable, Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from crawler.common.urls import name_of_host

# Their last 32 bits are an IPv4 address: mapped, compatible, and translated by NAT64.
_HOLD_IPV4 = [ip_network(block) for block in ("::ffff:0:0/96", "::/96", "64:ff9b::/96")]
_TRANSLATED_LOCALLY = ip_network("64:ff9b:1::/48")


def is_private(text: str) -> bool:
    """Say whether an address is anything but one host of the public internet."""
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if address.is_site_local or address in _TRANSLATED_LOCALLY:
            return True
        if any(address in block for block in _HOLD_IPV4):
            address = IPv4Address(address.packed[-4:])
        else:
            address = address.sixtofour or address
    return address.is_multicast or not address.is_global


@lru_cache(maxsize=4096)
def look_up(name: str) -> frozenset[str]:
    """It blocks. A name that is unknown here has no addresses, though a proxy may know it."""
    try:
        return frozenset(str(found[4][0]) for found in socket.getaddrinfo(name, None))
    except (OSError, UnicodeError):
        return frozenset()


class AddressGuard:
    """A host that the user named may have any address. Others may share that, or be public."""

    def __init__(self, hosts: Iterable[str], listed: Callable[[], Iterable[str]]) -> None:
        """`listed` gives the hosts of the user's file, which is read only if that matters."""
        self._given = set(map(name_of_host, hosts))
        self._named, self._listed = set(self._given), listed
        self._addresses: set[str] = set()  # The private ones that named hosts have.
        self._public: set[str] = set()  # Names that were connected to at a public address.

    def add(self, host: str) -> None:
        self._named.add(name_of_host(host))

    def is_named(self, name: str) -> bool:
        return name in self._named

    def admits(self, name: str, home: str) -> bool:
        """Judge a name by what it resolves to now, before anything is sent there. It blocks."""
        private = set(filter(is_private, look_up(name))) - self._addresses
        if not private:
            return True
        for named in filter(None, {name_of_host(home), *self._given} - self._public):
            self._addresses.update(filter(is_private, look_up(named)))
        if not private <= self._addresses and name in map(name_of_host, self._listed()):
            self._named.add(name)
        return private <= self._addresses or name in self._named

    def may_connect(self, name: str, address: str) -> bool:
        """Judge the address that was reached: a name may resolve otherwise the second time."""
        if not is_private(address):
            self._public.add(name)
            return True
        if name in self._given or (name in self._named and name not in self._public):
            self._addresses.add(address)
        return address in self._addresses
