"""RTP's timing, on a virtual clock."""

import asyncio
import struct

import numpy as np
import pytest
from aiortp.packet import RtpPacket
from aiosipua import SipRequest

from antiphon.audio import Audio, decibels, join
from antiphon.sip import sdp
from antiphon.sip.inflow import LONGEST_FILL_S, Inflow
from antiphon.sip.outflow import Outflow
from tests.transports.lines import PCMU

pytestmark = pytest.mark.looptime

TONE = join([0.3 * np.sin(np.arange(8000) * 2 * np.pi * 400 / 8000)])


class Listener:
    def __init__(self):
        self.heard = []
        self.inflow = Inflow(0, 8000, lambda audio: self.heard.append(audio.samples), None)

    def push(self, number, frame=None, size=160, loud=True, source=1):
        payload = PCMU.encode(Audio(TONE[:size] * loud, 8000))
        timestamp = ((number if frame is None else frame) * size - 500) % 2**32
        self.inflow.push(RtpPacket(0, 0, (number - 3) % 2**16, timestamp, source, payload), is_key=False)

    @property
    def samples(self):
        return join(self.heard)


@pytest.mark.parametrize("size", [80, 160, 240])
async def test_packets_in_order_never_wait_and_swapped_or_repeated_ones_are_put_right(size):
    listener = Listener()
    for number, due in [(0, 1), (1, 2), (3, 2), (2, 4), (2, 4), (4, 5)]:
        listener.push(number, size=size)
        assert len(listener.samples) == due * size


async def test_a_lost_packet_is_concealed_in_its_place():
    listener = Listener()
    for number in range(10):
        if number != 4:
            listener.push(number)
        await asyncio.sleep(0.02)
    assert len(listener.samples) == 1600 and np.corrcoef(listener.samples, TONE[:1600])[0, 1] > 0.99


async def test_suppressed_silence_is_filled_as_it_passes_and_not_again_afterwards():
    listener = Listener()
    listener.push(0)
    await asyncio.sleep(2)
    assert len(listener.samples) == pytest.approx(16160, abs=160) and not listener.samples[800:].any()
    listener.push(1, frame=102)
    assert len(listener.samples) == 103 * 160


async def test_a_burst_after_a_stall_is_heard_whole_and_the_clock_recovers_in_the_next_pause():
    listener = Listener()
    listener.push(0)
    await asyncio.sleep(0.2)
    for number in range(1, 11):
        listener.push(number)
    assert decibels(listener.samples[-1600:]) == pytest.approx(decibels(TONE), abs=0.2)
    for number in range(11, 40):
        await asyncio.sleep(0.02)
        listener.push(number, loud=False)
    assert len(listener.samples) == pytest.approx(40 * 160, abs=160)


async def test_pauses_are_kept_after_a_hold_in_which_the_senders_clock_stood_still():
    listener = Listener()
    listener.push(0)
    await asyncio.sleep(10)
    for number in range(1, 101):
        listener.push(number, loud=False)
        await asyncio.sleep(0.02)
    assert len(listener.samples) / 8000 == pytest.approx(12, abs=0.1)


async def test_a_jump_or_a_new_source_adds_no_audio():
    listener = Listener()
    for number, frame, source in [(0, 0, 1), (1, 10**6, 1), (2, 5, 1), (1, 9, 2)]:
        listener.push(number, frame, source=source)
    assert len(listener.samples) == 4 * 160


async def test_the_filling_ends_without_a_sign_of_life():
    listener = Listener()
    await asyncio.sleep(10)
    listener.inflow.note_life()
    await asyncio.sleep(LONGEST_FILL_S + 5)
    assert len(listener.samples) / 8000 == pytest.approx(10 + LONGEST_FILL_S, abs=0.1)


async def test_timestamps_go_on_through_a_change_of_codec_and_skip_a_hold():
    sent = []
    outflow = Outflow(0, 8000, lambda data: sent.append((*struct.unpack("!xBHI", data[:8]), len(data) - 12)))
    for pause_s, codec in [(0.02, 0), (0.02, 0), (0.02, 9), (0.02, 9), (3, 9)]:
        await asyncio.sleep(pause_s)
        outflow.use(codec, None)
        outflow.push(Audio(TONE[:160], 8000))
    kinds, numbers, timestamps, sizes = zip(*sent, strict=True)
    assert kinds == (0x80, 0, 9, 0x89) and set(sizes) == {160}
    assert list(np.diff(numbers)) == [1, 1, 1] and list(np.diff(timestamps)) == [160, 160, 24000]


@pytest.mark.parametrize(
    ("named", "used"),
    [("198.51.100.7", "198.51.100.7")]
    + [(named, "192.0.2.1") for named in ("127.0.0.1", "169.254.0.9", "224.0.0.9", "0.0.0.0", "::1", "a.invalid")],
)
def test_a_description_cannot_aim_the_audio_at_this_machine(named, used):
    remote = sdp.read(SipRequest(body=f"c=IN IP4 {named}\r\nm=audio 4000 RTP/AVP 0\r\n".encode()), "192.0.2.1")
    assert remote.address == (used, 4000) and remote.holds == (named == "0.0.0.0")
