"""Joins the server to a broker, and hands each message to the part that it is for."""

import contextlib
import hashlib
import logging
from collections.abc import AsyncIterator
from dataclasses import replace

from antiphon.errors import InputError
from antiphon.mqtt.broker import Broker
from antiphon.mqtt.link import Arrival, Link
from antiphon.mqtt.wire import DEVICE_ID, DRAINING, DeviceTopics
from antiphon.server import transport
from antiphon.server.access import Guard
from antiphon.server.admission import Admission
from antiphon.server.mqtt.commands import Commands
from antiphon.server.mqtt.devices import Devices
from antiphon.server.mqtt.messages import BadMessage
from antiphon.server.mqtt.reports import Reports
from antiphon.settings import Settings

log = logging.getLogger(__name__)

ERRORS = "errors"
MAX_QUOTED_ID = 64


class Transport(transport.Transport):
    def __init__(self, settings: Settings, guard: Guard, admission: Admission) -> None:
        super().__init__(settings, guard, admission)
        password = settings.mqtt_password.get_secret_value() if settings.mqtt_password else None
        broker = Broker.parse(settings.mqtt or "", password, settings.mqtt_ca)
        if password and not broker.user:
            raise InputError("--mqtt-password needs a user in the URL, as in mqtt://USER@HOST")
        self.address = str(broker)
        # The same after a crash, so that the will of the old connection cannot follow the status of the new one.
        identifier = "antiphon" + hashlib.sha256(broker.prefix.encode()).hexdigest()[:15]
        anyone = DeviceTopics("+")
        topics = ["calls/+/command", anyone.control, anyone.microphone]
        self._link = Link(broker, self, identifier, topics, keeps_status=True)
        self._reports, self._commands = Reports(self._link), Commands()
        self._devices = Devices(self._link, self)
        self._trouble: str | None = None

    @contextlib.asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        program = self.admission.program
        self.admission.watchers.append(self._reports.watch)
        self.admission.program = replace(  # ahead of the operator's hooks, which may be slow
            program,
            on_start=[self._commands.add, *program.on_start],
            on_turn=[*[self._reports.transcribe] * self.settings.mqtt_transcripts, *program.on_turn],
            on_end=[self._commands.remove, *program.on_end],
        )
        async with self._link.kept():
            try:
                yield
            finally:
                self._reports.end_all()  # WebSockets may close after this

    async def withdraw(self) -> None:
        self._link.announce(DRAINING)

    def connected(self) -> None:
        if self._trouble:
            log.info("The MQTT broker at %s is connected", self.address)
        self._trouble = None

    def disconnected(self, cause: str) -> None:
        if cause != self._trouble:
            log.warning("No connection to the MQTT broker at %s, and trying again: %s", self.address, cause)
        self._trouble = cause

    def received(self, arrival: Arrival) -> None:
        family, name, kind = arrival.topic.split("/")
        from_device = family == "devices" and DEVICE_ID.fullmatch(name)
        try:
            if arrival.retained:
                if not arrival.payload:  # that is how one is removed
                    return
                raise BadMessage("retained", "A retained message is ignored.")
            if family == "calls":
                self._commands.obey(name, arrival.payload)
            elif not from_device:
                raise BadMessage("bad_device", "A device's id has up to 64 ASCII letters, digits and marks of _.:-")
            elif kind == "control":
                self._devices.control(name, arrival.payload)
            else:
                self._devices.hear(name, arrival.payload)
        except BadMessage as bad:
            self.admission.count_refusal(f"mqtt_{bad.code}")
            error = {"type": "error", "code": bad.code, "message": str(bad)}
            if from_device:
                self._link.complain(DeviceTopics(name).state, error)
            else:
                self._link.complain(ERRORS, error | {"call": name[:MAX_QUOTED_ID] if family == "calls" else None})
