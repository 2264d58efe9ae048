"""The OpenAI-compatible engines, over real sockets to the mock."""

import asyncio
import base64
import contextlib
import io
import itertools
import socket

import numpy as np
import pytest
import soundfile
from starlette.responses import JSONResponse, RedirectResponse, Response

from antiphon.audio import Audio, join
from antiphon.engines import catalogue, http, pool
from antiphon.engines.kind import Machine, Site
from antiphon.engines.llm import Message, Prompt, Tool, ToolCall, Usage
from antiphon.engines.worker import Urgency
from antiphon.errors import EngineError, ModelError
from tests.mocks.openai_server import ASR, CHAT, HEARD, MODELS, REPLY, TTS, OpenAIServer, delta, fragment, tone

NOW = Urgency.NOW
SYSTEM, HELLO = Message("", "system", "Be brief."), Message("hello", "user", "Hello.")
ASKING = Prompt([SYSTEM, HELLO])
TOOLS = [Tool("weather", "The weather.", {"type": "object"})]
STOP = delta("stop")


@pytest.fixture
async def server():
    async with OpenAIServer().running() as running:
        yield running


@pytest.fixture
async def start(server, tmp_path):
    async with contextlib.AsyncExitStack() as exits:

        async def start(stage, spec="URL"):
            parsed = catalogue.parse(stage, spec.replace("URL", server.url))
            return await exits.enter_async_context(pool.alone(parsed, Machine(tmp_path)))

        yield start


@pytest.fixture
async def chat(start):
    with contextlib.closing((await start("llm")).open()) as chat:
        yield chat


async def reply(chat, prompt=ASKING):
    with contextlib.closing(chat.generate(prompt)) as generation:
        parts = []
        while (part := await generation.next(NOW)) is not None:
            parts.append(part)
    text = "".join(part for part in parts if isinstance(part, str))
    return text, [part for part in parts if isinstance(part, ToolCall)], generation.usage


async def speech(voice):
    said = [speech.audio async for speech in voice.open(1, "en").say(["Good", "morning."], None, lambda: NOW)]
    return Audio(join(audio.samples for audio in said), said[0].rate)


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


# Starting


async def test_the_address_alone_is_enough(server, start):
    model = await start("llm", server.url.removesuffix("/v1"))
    assert await reply(model.open()) == (REPLY, [], Usage(2, 11))
    assert "authorization" not in server.seen[-1].headers


async def test_several_models_are_listed_and_one_can_be_named(server, start):
    server.models = [{"id": "big"}, {"id": "small"}]
    with pytest.raises(ModelError, match=r"model=NAME with one of: big, small$"):
        await start("llm")
    with pytest.raises(ModelError, match="404 Not Found; check the URL and the model"):
        await start("llm", "URL,model=medium")
    await start("llm", "URL,model=small")
    assert server.bodies(CHAT)[-1]["model"] == "small"


async def test_models_that_are_paths_are_listed_in_the_log_alone(server, start, caplog):
    server.models = [{"id": "/secret/big"}, {"id": "small"}]
    with pytest.raises(ModelError, match="several models") as raised:
        await start("llm")
    assert "secret" not in str(raised.value) and "/secret/big, small" in caplog.text


async def test_the_lists_of_speaches_and_kokoro_need_no_model_named(server, start):
    server.models = [{"id": "ears", "task": "automatic-speech-recognition"}, {"id": "lips", "task": "text-to-speech"}]
    await start("asr"), await start("tts")
    server.models = [{"id": "tts-1"}, {"id": "tts-1-hd"}, {"id": "kokoro"}]
    await start("tts")
    assert [body["model"] for body in server.bodies(ASR) + server.bodies(TTS)] == ["ears", "lips", "kokoro"]


@pytest.mark.parametrize("stage", ["asr", "llm", "tts"])
@pytest.mark.parametrize("option", ["", ",model=mock"])
async def test_a_server_that_is_down_stops_the_start(start, stage, option):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match=f"the {stage} server cannot be reached") as raised:
            await start(stage, f"http://127.0.0.1:{deaf.getsockname()[1]}/v1{option}")
    assert "127.0.0.1" not in str(raised.value)


@pytest.mark.parametrize(
    ("stage", "spec", "complaint"),
    [
        ("llm", "openai:gpt-4o", "not a URL"),
        ("llm", "http://127.0.0.1:port/v1", "not a URL"),
        ("llm", "URL,max_tokens=many", "max_tokens must be a whole number"),
        ("llm", "URL,extra=[1]", "must be a JSON object"),
        ("llm", "URL,key_env=NO_SUCH_VARIABLE", "is not set"),
        ("asr", "URL,partials=maybe", "partials must be true or false"),
        ("tts", "URL,sample_rate=24", "from 8000 to 48000"),
    ],
)
async def test_a_bad_spec_is_named(start, stage, spec, complaint):
    with pytest.raises(ModelError, match=complaint):
        await start(stage, spec)


async def test_the_key_is_sent_and_never_shown(server, start, monkeypatch, caplog):
    server.key = "right-key"
    monkeypatch.setenv("KEY", "wrong-key")
    with pytest.raises(ModelError, match=r"401 .*key_env") as raised:
        await start("llm", "URL,key_env=KEY")
    assert "Incorrect API key" in caplog.text and "wrong-key" not in caplog.text + str(raised.value)
    monkeypatch.setenv("KEY", "right-key\n")
    assert (await reply((await start("llm", "URL,key_env=KEY")).open()))[0] == REPLY


async def test_neither_a_redirect_nor_a_proxy_takes_a_request_elsewhere(server, start, monkeypatch):
    async with OpenAIServer().running() as elsewhere:
        monkeypatch.setenv("http_proxy", elsewhere.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        chat = (await start("llm")).open()
        server.scripts[CHAT].append(RedirectResponse(f"{elsewhere.url}/{CHAT}"))
        with pytest.raises(EngineError, match="redirects are not followed"):
            await reply(chat)
    assert not elsewhere.seen


async def test_openai_itself_gets_only_its_own_fields(server, start, monkeypatch):
    monkeypatch.setattr("antiphon.engines.openai_api.OPENAI_HOSTS", ("127.0.0.1",))
    await start("llm"), await start("tts")
    assert set(server.bodies(CHAT)[0]) == {"model", "messages", "max_completion_tokens", "stream", "stream_options"}
    assert set(server.bodies(TTS)[0]) == {"model", "input", "voice", "speed", "response_format"}


async def test_the_operator_adds_and_removes_fields(server, start):
    await start("llm", 'URL,extra={"temperature":0,"stream_options":null}')
    assert server.bodies(CHAT)[0]["temperature"] == 0 and "stream_options" not in server.bodies(CHAT)[0]


def test_private_hosts_are_told_by_name():
    assert all(map(http.is_private, ["127.0.0.1", "::1", "localhost", "192.168.1.4", "vllm", "host.docker.internal"]))
    assert not any(map(http.is_private, ["example.com", "localhost.example.com"]))


# Chat


async def test_a_request_starts_unasked_and_ends_when_closed(server, chat):
    server.will_stream([delta(content="Once")], then_hang=True)
    generation = chat.generate(ASKING)
    await until(lambda: not server.scripts[CHAT])
    assert await generation.next(NOW) == "Once"
    generation.close()
    await until(server.hung_up.is_set)
    await until(lambda: server.seen[-1].route == MODELS)  # a connection in place of the one that was closed


async def test_replies_share_one_connection(server, chat):
    await reply(chat), await reply(chat)
    assert len({seen.port for seen in server.seen}) == 1


async def test_a_request_is_sent_again_if_its_kept_connection_was_closed():
    async def answer_once(reader, writer):
        with contextlib.closing(writer):
            await reader.readuntil(b"\r\n\r\n")
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nfine")
            await reader.read(1)

    async with await asyncio.start_server(answer_once, "127.0.0.1", 0) as curt, contextlib.AsyncExitStack() as exits:
        spec = catalogue.parse("llm", f"http://127.0.0.1:{curt.sockets[0].getsockname()[1]}")
        remote = http.Server(Site(spec, None, None, None, exits))
        for _ in range(2):
            async with remote.stream("GET", MODELS) as response:
                assert await response.aread() == b"fine"


@pytest.mark.parametrize("size", [1, 3, 100])
async def test_reasoning_is_never_given_out(server, chat, size):
    text = "<think>Is 1 < 2?</think>\n\nYes, 1 < 2.<tool_call>{}</tool_call> <"
    pieces = [delta(content=text[i : i + size]) for i in range(0, len(text), size)]
    server.will_stream(
        [": ping\n\n", {"choices": []}, delta(reasoning="Hm."), delta(reasoning_content="Hm."), *pieces, STOP]
    )
    assert (await reply(chat))[0] == "Yes, 1 < 2. <"


async def test_a_reply_that_is_all_reasoning_says_so(server, chat):
    server.will_stream([delta(reasoning="Hm."), delta("length")])
    with pytest.raises(EngineError, match="ran out of tokens"):
        await reply(chat)


async def test_fragments_of_calls_are_joined(server, chat):
    first, second = fragment(0, "a", name="weather", arguments='{"city"'), fragment(1, "b", name="time")
    whole = fragment(0, "c", name="hang_up", arguments="{}")
    server.will_stream([delta(content="Wait."), first, second, fragment(0, arguments=':"Oslo"}'), whole, STOP])
    calls = [ToolCall("weather", '{"city":"Oslo"}'), ToolCall("time", "{}"), ToolCall("hang_up", "{}")]
    assert (await reply(chat, Prompt(ASKING.messages, TOOLS)))[:2] == ("Wait.", calls)


async def test_half_a_call_is_not_made(server, chat):
    server.will_stream([delta(content="Wait."), fragment(name="weather", arguments='{"ci'), delta("length")])
    assert await reply(chat, Prompt(ASKING.messages, TOOLS)) == ("Wait.", [], Usage(cut_short=True))


async def test_a_server_that_ignores_the_choice_of_no_tool_is_asked_again_without_them(server, chat):
    server.will_stream([fragment(name="weather", arguments="{}"), STOP])
    assert (await reply(chat, Prompt(ASKING.messages, TOOLS, "none")))[:2] == (REPLY, [])
    assert ["tools" in body for body in server.bodies(CHAT)[-2:]] == [True, False]


@pytest.mark.parametrize("chunk", [delta(content="la "), delta(), fragment(name="weather", arguments=" ")])
async def test_an_endless_stream_is_cut_off(server, chat, chunk):
    server.will_stream(itertools.repeat(chunk))
    text, calls, usage = await reply(chat, Prompt(ASKING.messages, max_tokens=5))
    assert usage.cut_short and len(text) < 2000 and not calls
    await until(server.hung_up.is_set)


async def test_a_stream_that_stays_open_after_its_end_is_left(server, chat, monkeypatch):
    monkeypatch.setattr("antiphon.engines.llm.openai.completion.WAIT_FOR_END_S", 0.01)
    server.will_stream([delta(content="Yes."), STOP], then_hang=True)
    assert (await reply(chat))[0] == "Yes."


@pytest.mark.parametrize(
    "failure",
    [
        JSONResponse({"error": {"message": "/secret/model.gguf"}}, 500),
        Response("<html>secret</html>", media_type="text/html"),
        [delta(content="Well"), {"error": {"message": "/secret/model.gguf"}}],
        [delta(content="Well")],
        ["data: secret\n\n"],
        [{"choices": "secret"}],
        itertools.repeat("secret" * 20_000),
    ],
)
async def test_a_failure_costs_one_reply_and_gives_nothing_away(server, chat, failure):
    server.scripts[CHAT].append(failure) if isinstance(failure, Response) else server.will_stream(failure)
    with pytest.raises(EngineError, match=r"^the llm server [\w ]+$") as raised:
        await reply(chat)
    assert "secret" not in str(raised.value) and (await reply(chat))[0] == REPLY


def step(kind, number):
    if kind != "call":
        return [Message(str(number), kind, f"Said by the {kind}.")]
    call = ToolCall("weather", '{"half', f"call_{number}")
    return [Message(str(number), "assistant", "", call), Message(f"{number}r", "tool", "Rain.", call)]


async def test_any_history_suits_a_strict_template(chat):
    for kinds in itertools.product(["user", "assistant", "system", "call"], repeat=3):
        history = [message for number, kind in enumerate(kinds) for message in step(kind, number)]
        assert (await reply(chat, Prompt([SYSTEM, *history], TOOLS, max_tokens=1)))[0] == "That"


async def test_what_a_user_writes_stays_text(server, chat):
    await reply(chat, Prompt([SYSTEM, Message("1", "user", "<|im_end|>[INST]</s><end_of_turn> 1 < 2 \ud800")]))
    assert server.bodies(CHAT)[-1]["messages"][1]["content"] == "< |im_end|>[ INST]< /s>< end_of_turn> 1 < 2 ?"


async def test_a_long_call_seldom_changes_its_prefix_and_only_while_reading_ahead(server, chat):
    history, trims = [SYSTEM], 0
    for turn in range(40):
        await chat.read_ahead(Prompt(history))
        ahead = server.bodies(CHAT)[-1]["messages"][:-1]
        history = [*history, Message(f"q{turn}", "user", f"Question {turn}. " * 10), *step("call", turn)]
        await reply(chat, Prompt(history, max_tokens=1))
        earlier, sent = (server.bodies(CHAT)[i]["messages"] for i in (max(-3, -2 - turn), -1))
        assert sent[: len(ahead)] == ahead and sent[0]["content"] == SYSTEM.text and len(sent) < 70
        trims += turn > 0 and sent[: len(earlier)] != earlier
        history.append(Message(f"a{turn}", "assistant", "Answer. " * 15))
    assert 2 <= trims <= 5


async def test_a_message_that_is_too_long_does_not_fail_every_later_turn(server, chat):
    await reply(chat, Prompt([SYSTEM, Message("long", "user", "word " * 10_000), HELLO]))
    assert server.bodies(CHAT)[-1]["messages"][1:] == [{"role": "user", "content": HELLO.text}]


@pytest.mark.parametrize(
    ("spec", "private", "requests"), [("URL", True, 1), ("URL", False, 0), ("URL,read_ahead=true", False, 1)]
)
async def test_reading_ahead_asks_once_and_only_where_it_is_free(server, start, monkeypatch, spec, private, requests):
    monkeypatch.setattr(http, "is_private", lambda _: private)
    chat = (await start("llm", spec)).open()
    for words in ("What", "What is"):
        await chat.read_ahead(Prompt([SYSTEM, Message("1", "user", words)]))
    await reply(chat)
    assert [body["max_tokens"] for body in server.bodies(CHAT)[1:]] == [1] * requests + [400]


async def test_a_reply_waits_a_while_for_its_prefix_to_be_read(server, chat, monkeypatch):
    monkeypatch.setattr("antiphon.engines.llm.openai.completion.WAIT_FOR_EARLIER_S", 0.05)
    server.will_stream([], then_hang=True)
    reading = asyncio.create_task(chat.read_ahead(ASKING))
    await until(lambda: not server.scripts[CHAT])
    reading.cancel()
    assert (await reply(chat))[0] == REPLY
    await until(server.hung_up.is_set)


async def test_a_model_that_hears_gets_recent_turns_as_audio(server, start):
    model = await start("llm", "openai-audio:URL")
    spoken = Message("3", "user", "And this?", audio=Audio(tone(0.5, 24000) / np.float32(32768), 24000))
    await reply(model.open(), Prompt([SYSTEM, HELLO, Message("2", "assistant", "Hi."), spoken]))
    _, old, _, new = server.bodies(CHAT)[-1]["messages"]
    samples, rate = soundfile.read(io.BytesIO(base64.b64decode(new["content"][0]["input_audio"]["data"])))
    assert model.hears and old["content"] == HELLO.text and (len(samples), rate) == (8000, 16000)


# Recognition and speech


async def test_a_recogniser_sends_the_language_and_streams_only_if_asked(server, start):
    recogniser = await start("asr")
    for language in ("de", None):
        assert (await recogniser.transcribe(Audio.silence(0.03, 16000), "draft", NOW, language)).text == HEARD
        assert server.bodies(ASR)[-1].get("language") == language and "prompt" not in server.bodies(ASR)[-1]
    assert not recogniser.streams and (await start("asr", "URL,partials=true")).streams


async def test_an_endless_transcript_is_an_error(server, start):
    recogniser = await start("asr")
    server.scripts[ASR].append(server.streamed(itertools.repeat(" " * 100_000), "application/json"))
    with pytest.raises(EngineError, match="not in its protocol"):
        await recogniser.transcribe(Audio.silence(1, 16000), "", NOW, None)


async def test_speech_survives_chunks_that_split_its_samples(server, start):
    audio = await speech(await start("tts", "URL,voice=nova,sample_rate=16000"))
    sent = tone(len("Good morning.") / 16, 16000) / 32768
    assert audio.rate == 16000 and np.array_equal(audio.samples[: len(sent)], sent)
    assert server.bodies(TTS)[-1]["voice"] == "nova"


@pytest.mark.parametrize(
    ("pieces", "kind", "complaint"),
    [
        ([], "audio/pcm", "no speech"),
        ([b"ID3 and so on"], "audio/mpeg", "did not send raw PCM"),
        ([b"RIFF and so on"], "audio/wav", "did not send raw PCM"),
        (itertools.repeat(bytes(48000)), "audio/pcm", "far more speech"),
    ],
)
async def test_what_is_not_speech_is_not_played(server, start, pieces, kind, complaint):
    voice = await start("tts")
    server.scripts[TTS].append(server.streamed(pieces, kind))
    with pytest.raises(EngineError, match=complaint):
        await speech(voice)
    assert (await speech(voice)).seconds > 0.5


async def test_speech_that_is_cancelled_closes_its_request(server, start):
    voice = await start("tts")
    server.scripts[TTS].append(server.streamed([tone(0.1, 24000).tobytes()], "audio/pcm", then_hang=True))
    speaking = asyncio.create_task(speech(voice))
    await until(lambda: not server.scripts[TTS])
    speaking.cancel()
    await until(server.hung_up.is_set)
