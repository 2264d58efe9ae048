"""MQTT. `reports` tells of every call, `commands` steers any of them, and `devices` carries calls of its own."""

from antiphon.server.mqtt.transport import Transport

__all__ = ["Transport"]
