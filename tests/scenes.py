"""Moves that many tests make with a `Phone`."""

import base64

import numpy as np

from tests.scripted import RATE

LONG = "one two three four five six seven eight nine ten eleven twelve."
COUNT = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen twenty."


def cough(seconds=0.3):
    count = round(seconds * RATE)
    return np.random.default_rng(2).normal(0, 0.15, count) * np.hanning(count)


async def counting(phone, seconds=1.5):
    """Get a long reply going, past the time in which the user might just be finishing their turn."""
    phone.engines.llm.answer = lambda text: COUNT if text == "Count." else "Fine."
    await phone.say("Count.")
    await phone.until("output_audio.delta")
    await phone.wait(seconds)


def message(text, role="user", **fields):
    part = {"type": "output_text" if role == "assistant" else "input_text", "text": text}
    return {"type": "message", "role": role, "content": [part], **fields}


def update(**session):
    return {"type": "session.update", "session": {"type": "realtime", **session}}


def detection(**fields):
    return update(audio={"input": {"turn_detection": fields}})


def session(phone):
    return phone.of("session.updated")[-1]["session"]


def errors(phone):
    return [event["error"]["code"] for event in phone.of("error")]


def audio_bytes(phone):
    return sum(len(base64.b64decode(event["delta"])) for event in phone.of("output_audio.delta"))


async def ask(phone, text, **response):
    count = len(phone.of("response.done")) + 1
    await phone.type(text)
    await phone.send("response.create", response=response)
    return (await phone.until("response.done", count))["response"]


def stock(voice, transcriber, turn_detection, **rest):
    pcm = {"type": "audio/pcm", "rate": 24000}
    heard = {"format": pcm, "transcription": {"model": transcriber}, "turn_detection": turn_detection}
    sound = {"input": heard | {"noise_reduction": {"type": "near_field"}}, "output": {"format": pcm, "voice": voice}}
    return update(model="gpt-realtime", output_modalities=["audio"], audio=sound, **rest)


STOCK_UPDATES = [
    stock("ash", "gpt-live-transcribe", {"type": "semantic_vad", "interrupt_response": True}, tools=[], tracing="auto"),
    stock("marin", "gpt-4o-mini-transcribe", {"type": "semantic_vad", "eagerness": "medium"}, tool_choice="auto"),
    stock({"id": "voice_1"}, "whisper-1", {"type": "server_vad"}, max_output_tokens="inf", truncation="auto"),
    update(audio={"input": {"format": {"rate": 24000}, "transcription": {"language": "en"}}}, include=None),
]
