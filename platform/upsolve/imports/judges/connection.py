"""Calls a judge: within its rate limit, and never inside the server's own network."""

import ipaddress
import socket
import time
from datetime import timedelta
from typing import Any

import httpx
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from upsolve.common.errors import UserError
from upsolve.imports.files import File
from upsolve.imports.models import JudgeTurn

MAX_REPLY_BYTES = 2**28
_LONGEST_REPLY_SECONDS = 120
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class JudgeDownError(UserError):
    """The judge gave no usable answer. That says nothing about the handle that was asked for."""


class UnknownHandleError(UserError):
    pass


def parse_address(address: str) -> httpx.URL:
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
        raise UserError(
            "Write the judge's address like https://judge.example.edu, with no password."
        )
    return url


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        ip = ip.ipv4_mapped or (ipaddress.IPv4Address(int(ip) % 2**32) if ip in _NAT64 else ip)
    return ip.is_global and not ip.is_multicast


class Connection:
    """An address from the settings is trusted. One that an instructor typed is checked."""

    def __init__(self, address: str, is_typed: bool, seconds_apart: float, **headers: str) -> None:
        self._url = parse_address(address.rstrip("/") + "/")
        self._is_checked = is_typed and self._url.host not in settings.UPSOLVE_JUDGE_HOSTS
        self._seconds_apart, self._headers = seconds_apart, headers

    def get(self, path: str, **parameters: Any) -> tuple[int, File]:
        """Any status with a JSON body is returned: judges explain their refusals in one."""
        url, host = self._url.join(path), self._url.host
        headers = self._headers | {"Host": url.netloc.decode(), "User-Agent": "Upsolve"}
        try:
            # The address that was checked is the one called, so a name cannot change in between.
            target = url.copy_with(host=self._public_address()) if self._is_checked else url
            self._wait_for_turn()
            with (
                httpx.Client(timeout=30, headers=headers, params=parameters) as client,
                client.stream("GET", target, extensions={"sni_hostname": host}) as reply,
            ):
                body = File(host, _read(reply, host))
        except (httpx.HTTPError, OSError, UnicodeError) as error:
            # Only the kind of error: its text may repeat a header, and so a token.
            raise JudgeDownError(f"{host} could not be reached ({type(error).__name__}).") from None
        if reply.status_code == 401:
            raise JudgeDownError(f"{host} did not accept the token.")
        try:
            if reply.status_code < 500 and body.is_json and body.records is not None:
                return reply.status_code, body
        except UserError:
            pass
        raise JudgeDownError(f"{host} answered with HTTP {reply.status_code} and no usable data.")

    def _public_address(self) -> str:
        found = socket.getaddrinfo(self._url.host, None, type=socket.SOCK_STREAM)
        addresses = [str(entry[4][0]) for entry in found]
        if not all(map(is_public, addresses)):
            raise JudgeDownError(
                f"{self._url.host} is on a private network. Whoever runs this site can allow it"
                " in UPSOLVE_JUDGE_HOSTS."
            )
        return min(addresses, key=lambda address: ":" in address)

    def _wait_for_turn(self) -> None:
        """Turns are booked in the database, so the limit holds across every worker."""
        with transaction.atomic():
            JudgeTurn.objects.get_or_create(
                host=self._url.host, defaults={"next_at": timezone.now()}
            )
            turn = JudgeTurn.objects.select_for_update().get(host=self._url.host)
            mine = max(turn.next_at, timezone.now())
            turn.next_at = mine + timedelta(seconds=self._seconds_apart)
            turn.save()
        time.sleep(max(0, (mine - timezone.now()).total_seconds()))


def _read(reply: httpx.Response, host: str) -> bytes:
    body, deadline = bytearray(), time.monotonic() + _LONGEST_REPLY_SECONDS
    for chunk in reply.iter_bytes():
        body += chunk
        if len(body) > MAX_REPLY_BYTES or time.monotonic() > deadline:
            raise JudgeDownError(f"{host} sent too long a reply.")
    return bytes(body)
