"""Keeps our address known to a PBX or trunk (RFC 3261, section 10)."""

import asyncio
import contextlib
import logging
import re
from collections.abc import AsyncIterator
from urllib.parse import unquote

from aiosipua import Dialog, SipDigestAuth, SipResponse, generate_call_id, generate_tag
from aiosipua.utils import bracket_ipv6

from antiphon.errors import CallError
from antiphon.sip import udp
from antiphon.sip.call import USER
from antiphon.sip.endpoint import Endpoint
from antiphon.sip.udp import Address
from antiphon.sip.uris import USUAL_PORT, Uri, parameter_in, uri_in

log = logging.getLogger(__name__)

EXPIRES_S = 300
RETRY_S = 30.0
LEAVING_S = 1.0


class Registration:
    def __init__(self, endpoint: Endpoint, account: Uri, password: str | None) -> None:
        self.account = account
        self.login = SipDigestAuth(unquote(account.user), password) if password else None
        self.hosts: list[str] = []  # the registrar's, the one in use first
        self.registered = False
        self._endpoint, self._expires_s = endpoint, EXPIRES_S
        self._dialog = Dialog(
            generate_call_id(USER),
            generate_tag(),
            local_uri=account.text,
            remote_uri=account.text,
            remote_target=f"sip:{bracket_ipv6(account.host)}" + (f":{account.port}" if account.port else ""),
        )

    @property
    def registrar(self) -> Address:
        if not self.hosts:
            raise CallError("the registrar's address is not known")
        return self.hosts[0], self.account.port or USUAL_PORT

    @contextlib.asynccontextmanager
    async def kept(self) -> AsyncIterator[None]:
        renewing = asyncio.create_task(self._keep())
        try:
            yield
        finally:
            renewing.cancel()
            if self.registered:
                with contextlib.suppress(TimeoutError, CallError):
                    await asyncio.wait_for(self._ask(0), LEAVING_S)

    async def _keep(self) -> None:
        complaint = ""
        while True:
            try:
                wait_s = max(1.0, await self._register() / 2)
                if not self.registered:
                    log.info("Registered as %s", self.account.text)
                self.registered, complaint = True, ""
            except CallError as error:
                if complaint != str(error):
                    log.warning("Cannot register as %s: %s. Trying every %.0f s.", self.account.text, error, RETRY_S)
                self.registered, complaint, wait_s = False, str(error), RETRY_S
                self.hosts = self.hosts[1:] + self.hosts[:1]
            await asyncio.sleep(wait_s)

    async def _register(self) -> int:
        """Returns the seconds granted."""
        found = await udp.resolve(self.account.host, udp.family_of(self._endpoint.address[0]))
        self.hosts = list(dict.fromkeys([*(host for host in self.hosts if host in found), *found]))
        response = await self._ask(self._expires_s)
        if response.status_code == 423 and (least_s := _seconds(response.get_header("Min-Expires"))):
            self._expires_s = least_s
            response = await self._ask(least_s)
        if (status := response.status_code) >= 300:
            causes = {408: "it does not answer", **dict.fromkeys([401, 403, 407], "check the user and --sip-password")}
            raise CallError(f"{causes.get(status, 'it refused')} (SIP {status})")
        # It lists the account's other telephones too. If it has rewritten our contact, the shortest time is safe.
        contacts = response.get_header_values("Contact")
        ours = [contact for contact in contacts if uri_in(contact).partition(";")[0] == self._contact]
        granted = [seconds for contact in ours or contacts if (seconds := _seconds(parameter_in(contact, "expires")))]
        return min(granted, default=_seconds(response.get_header("Expires")) or self._expires_s)

    @property
    def _contact(self) -> str:
        return self._endpoint.contact(self.registrar, self.account.user)

    async def _ask(self, expires_s: int) -> SipResponse:
        headers = {"Contact": f"<{self._contact}>", "Expires": str(expires_s)}
        return await self._endpoint.exchange(self._dialog, self.registrar, self.login, "REGISTER", headers)


def _seconds(text: str | None) -> int:
    return int(text) if text and re.fullmatch("[0-9]{1,10}", text) else 0
