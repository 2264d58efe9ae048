"""A real broker on a free loopback port, and a client of it that keeps all that it is sent."""

import asyncio
import contextlib
import datetime
import getpass
import ipaddress
import json
import os
import shutil
import socket
import subprocess

import aiomqtt
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.servers import eventually

PROGRAM = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin") or "mosquitto"
needs_mosquitto = pytest.mark.skipif(
    not shutil.which(PROGRAM) and not os.environ.get("CI"), reason="needs Debian's package mosquitto"
)


class Mosquitto:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self.certificate = f"mqtt://127.0.0.1:{self.port}", folder / "certificate.pem"
        self._folder, self._process, self._rules = folder, None, ["allow_anonymous true"]

    def lock(self, passwords, acl):
        """From its next start it needs TLS and a password."""
        key, users, rules = (self._folder / name for name in ("key.pem", "users", "acl"))
        _self_signed(self.certificate, key)
        rules.write_text(acl)
        users.write_text("".join(f"{user}:{password}\n" for user, password in passwords.items()))
        subprocess.run(["mosquitto_passwd", "-U", users], check=True)
        self._rules = [f"certfile {self.certificate}", f"keyfile {key}", f"password_file {users}", f"acl_file {rules}"]

    async def start(self):
        config = self._folder / "mosquitto.conf"
        lines = [f"user {getpass.getuser()}", "set_tcp_nodelay true", f"listener {self.port} 127.0.0.1", *self._rules]
        config.write_text("\n".join([*lines, ""]))
        self._process = subprocess.Popen([PROGRAM, "-c", config], stderr=subprocess.DEVNULL)
        await eventually(self._listening)

    def stop(self, *, crash=False):
        if self._process:
            self._process.kill() if crash else self._process.terminate()
            self._process.wait()

    @contextlib.asynccontextmanager
    async def watched(self, **login):
        async with aiomqtt.Client("127.0.0.1", self.port, **login) as client:
            await client.subscribe("#", qos=1)
            watcher = Watcher(client)
            reading = asyncio.create_task(watcher.read())
            try:
                yield watcher
            finally:
                reading.cancel()

    def _listening(self):
        assert self._process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Watcher:
    def __init__(self, client):
        self._client, self.seen = client, []

    async def read(self):
        with contextlib.suppress(aiomqtt.MqttError):
            async for message in self._client.messages:
                self.seen.append((message.topic.value, message.payload))

    async def send(self, topic, payload, **how):
        payload = json.dumps(payload) if isinstance(payload, dict) else payload
        await self._client.publish(f"antiphon/{topic}", payload, qos=1, **how)

    def on(self, ending):
        return [payload for topic, payload in self.seen if topic.endswith(ending)]

    async def events(self, ending, count=1):
        await eventually(lambda: len(self.on(ending)) >= count)
        return [json.loads(payload) for payload in self.on(ending)]

    async def status_is(self, status):
        await eventually(lambda: self.on("/status")[-1:] == [status])


def _self_signed(certificate_path, key_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=broker"), datetime.timedelta(1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    certificate_path.write_bytes(certificate.public_bytes(pem))
    key_path.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
