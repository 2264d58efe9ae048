"""The names that a device and the server agree on. Topics are given without the prefix."""

import re

from antiphon.audio.codecs import CODECS, Codec

STATUS, ONLINE, DRAINING, OFFLINE = "status", b"online", b"draining", b"offline"
DEVICE_ID = re.compile(r"[A-Za-z0-9_.:-]{1,64}")
USUAL_FORMAT = "pcm16k"
FORMATS = {USUAL_FORMAT: Codec(16_000, 2, "PCM_16"), "pcmu": CODECS["audio/pcmu"], "pcma": CODECS["audio/pcma"]}


class DeviceTopics:
    def __init__(self, device: str) -> None:
        self.control, self.microphone = f"devices/{device}/control", f"devices/{device}/microphone"
        self.state, self.speaker = f"devices/{device}/state", f"devices/{device}/speaker"
