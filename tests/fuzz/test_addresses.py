"""What an operator types is understood, or refused with one of our own errors."""

import contextlib

from hypothesis import example
from hypothesis import strategies as st

from antiphon.engines import catalogue, http
from antiphon.engines.e2e.line import address
from antiphon.errors import CallError, InputError
from antiphon.mqtt.broker import Broker
from antiphon.rtc.ice import ice_server
from antiphon.sip.uris import Uri
from tests.fuzz.spoiling import fuzz, garbled_text

SPECS = {
    "asr": ["openai/whisper-base,name=ears", "base"],
    "llm": ['openai:http://host.invalid:80/v1,model=a/b,extra={"n":1}', "llama:./folder"],
    "tts": ["en_US-john-medium,language=en", "https://host.invalid,voice=/a/b"],
    "e2e": ["moshi:ws://host.invalid"],
}


@fuzz(40, st.sampled_from(list(SPECS)).flatmap(lambda stage: st.tuples(st.just(stage), garbled_text(*SPECS[stage]))))
def test_engine_specs(spec):
    with contextlib.suppress(InputError):
        assert catalogue.parse(*spec).name


@fuzz(60, garbled_text("http://user@host.invalid:8080/v1?a=b", "wss://[::1]:9/", "http://xn--bcher-kva.invalid"))
@example("http://-xn---kva.invalid")
def test_the_urls_of_model_servers(text):
    with contextlib.suppress(InputError):
        assert http._parsed(text, "/v1").host
    with contextlib.suppress(InputError):
        assert address(text, "/v1/realtime").startswith("ws")


@fuzz(40, garbled_text("mqtt://user@host.invalid:1883/a/b", "mqtt://[::1]"))
def test_brokers(text):
    with contextlib.suppress(InputError):
        assert not set(Broker.parse(text, None).prefix) & set("+#\0")


@fuzz(40, garbled_text("stun:host.invalid:3478", "turn:host.invalid?transport=tcp,username=a,password_env=UNSET"))
def test_ice_servers(text):
    with contextlib.suppress(InputError):
        assert ice_server(text).urls.startswith(("stun", "turn"))


@fuzz(60, garbled_text("sip:+1%41@host.invalid:5060;user=phone", "sip:[::1]"))
def test_a_sip_address_cannot_leave_its_header(text):
    with contextlib.suppress(CallError):
        assert not set(Uri.parse(text).text) & set('\r\n <>"?')
