"""Calls in other languages than English."""

import pytest

from antiphon.dialogue.hearing.meaning import Meaning, over_a_reply
from antiphon.dialogue.hearing.patience import PLAIN_SILENCE_S
from antiphon.dialogue.options import Options
from antiphon.dialogue.text import Break, WordSplitter, split_words
from antiphon.engines.asr import Transcript
from antiphon.engines.menu import language_of
from antiphon.errors import InputError
from antiphon.languages import joined
from antiphon.settings import Settings
from antiphon.timeline import Said
from tests import scripted
from tests.phone import Phone, calling

virtual = pytest.mark.looptime
GERMAN = "Wie spät ist es denn jetzt gerade bei euch in Berlin?"
CHINESE = "北京是中国的首都也是一座有三千多年历史的古城。"


def pieces(text, language, ends):
    marked = "".join(word.written + "|" * (word.ends >= ends) for word in split_words(text, language))
    return [piece.strip() for piece in marked.split("|") if piece]


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("de", ["Wir kommen am 3. Mai, z. B. mit Dr. Weber.", "Es sind 3,5 km bzw. 12.", "Das ist der 2. Zug."]),
        ("de", ["Äpfel, Birnen usw. sind da.", "Brot usw.", "Das war 1990.", "Gut."]),
        ("fr", ["M. Dupont en a.", "Vous aussi ?", "Oui !"]),
        ("es", ["¿Está la Sra. Ruiz?", "No.", "Son las 3."]),
        ("ru", ["Это было в 1990 г. на ул. Мира, т. е. давно.", "Да."]),
        ("zh", ["今天3.5度。", "他说：“冷吗？”", "不冷！"]),
        ("ja", ["はい、そうです。", "行きますか？"]),
        ("hi", ["यह ठीक है।", "आप कैसे हैं?"]),
        ("ar", ["مرحبا، كيف حالك؟", "أنا بخير."]),
    ],
)
def test_sentences_end_where_they_should(language, sentences):
    assert pieces(" ".join(sentences), language, Break.SENTENCE) == sentences


def test_clauses_end_at_marks_and_not_inside_numbers():
    assert pieces("Es sind 3,5 km, etwa.", "de", Break.CLAUSE) == ["Es sind 3,5 km,", "etwa."]
    assert pieces("好,有1,000个，对吗？", "zh", Break.CLAUSE) == ["好,", "有1,000个，", "对吗？"]


@pytest.mark.parametrize(
    ("language", "text"), [("de", "Dr. Ott zahlt am 3. Mai 20 € für 3,5 km."), ("fr", "Il a 15 %."), ("zh", CHINESE)]
)
def test_numbers_and_abbreviations_are_left_to_the_voice(language, text):
    assert joined(word.spoken for word in split_words(text, language)) == text


def test_a_chinese_clause_is_released_before_it_ends():
    assert [word.written for word in WordSplitter("zh").push(CHINESE[:7])] == ["北京", "是中", "国的"]


@pytest.mark.parametrize(
    ("language", "text", "finished", "meaning"),
    [
        ("zh", "我想问一下", False, Meaning.WORDS),
        ("zh", "停车场在哪里", False, Meaning.WORDS),
        ("zh", "等一下", False, Meaning.STOP),
        ("zh", "不对。", True, Meaning.STOP),
        ("zh", "不", False, Meaning.NOTHING),
        ("zh", "不错。", True, Meaning.ACKNOWLEDGEMENT),
        ("zh", "嗯，对对对，好的。", True, Meaning.ACKNOWLEDGEMENT),
        ("zh", "中国的首都", True, Meaning.NOTHING),
        ("de", "Ja, genau.", True, Meaning.ACKNOWLEDGEMENT),
        ("de", "Warte mal", False, Meaning.STOP),
        ("es", "Sí, claro.", True, Meaning.ACKNOWLEDGEMENT),
        ("es", "¡Para!", True, Meaning.STOP),
        ("es", "No es para mí.", True, Meaning.WORDS),
        ("fr", "D’accord.", True, Meaning.ACKNOWLEDGEMENT),
        ("it", "Aspetta.", True, Meaning.STOP),
        ("pt", "Tá bom.", True, Meaning.ACKNOWLEDGEMENT),
        ("ru", "Подождите.", True, Meaning.STOP),
        ("pl", "No tak.", True, Meaning.ACKNOWLEDGEMENT),
        ("en", "No.", True, Meaning.STOP),
        ("en", "Genau.", True, Meaning.WORDS),
        ("sv", "Okay.", True, Meaning.ACKNOWLEDGEMENT),
    ],
)
def test_words_over_a_reply_are_understood_in_their_language(language, text, finished, meaning):
    heard = Transcript(text, language=language)
    assert over_a_reply(heard, 1, finished=finished, expected=False, asked=False, agent_said=CHINESE) is meaning


def test_the_setting_chooses_the_default_voice():
    assert language_of(Settings(language="pt-BR").menu.voices[0]) == "pt"
    with pytest.raises(InputError, match="--tts"):
        _ = Settings(language="sw").menu


async def exchange(phone, words):
    count = len(phone.of("response.done"))
    await phone.say(words)
    await phone.until("response.done", count + 1)
    await phone.wait(2)


def turn_languages(phone):
    return [entry.language for entry in phone.timeline if isinstance(entry, Said) and entry.side == "user"]


def voice(language):
    engine = scripted.Hiss()
    return engine, scripted.spec("tts", language, engine, language=language)


@virtual
async def test_the_setting_reaches_the_recogniser_the_voice_and_the_timeline():
    async with calling(language="de") as phone:
        phone.engines.llm.answer = lambda _: "Es sind 21."
        await exchange(phone, "Wie viele?")
        assert set(phone.engines.asr.languages) == {"de"}
        assert phone.engines.tts.pieces[-1][0].endswith("21.")
        assert turn_languages(phone) == ["de"]


@virtual
async def test_a_session_sets_its_own_language_and_gets_the_voice_for_it():
    (english, first), (french, second) = voice("en"), voice("fr")
    async with calling(others=[first, second]) as phone:
        await phone.update(audio={"input": {"transcription": {"language": "fr-CA"}}, "output": {"voice": "en"}})
        await exchange(phone, "Quelle heure?")
        assert set(phone.engines.asr.languages) == {"fr"}
        assert french.pieces and not english.pieces


@virtual
async def test_detection_follows_a_long_turn_with_its_voice_and_not_a_short_one():
    german, spec = voice("de")
    async with calling(language="auto", others=[spec]) as phone:
        for language, words in (
            ("de", GERMAN),
            ("en", "Okay."),
            ("en", "What is the time over there in Berlin right now?"),
        ):
            assert not phone.engines.tts.pieces
            phone.engines.asr.language = language
            await exchange(phone, words)
        assert turn_languages(phone) == ["de", "de", "en"]
        assert german.pieces and phone.engines.tts.pieces


@virtual
@pytest.mark.parametrize("words", ["Wie bitte?", "Ich will"])
async def test_a_language_that_the_detector_does_not_know_gets_a_fixed_wait(words):
    engines = scripted.engines()
    engines.turn.languages = ("en",)
    async with calling(engines, language="de") as phone:
        await phone.say(words)
        ended = phone.now
        assert (await phone.until("speech_stopped"))["at"] - ended == pytest.approx(PLAIN_SILENCE_S, abs=0.15)


@virtual
async def test_one_callers_language_does_not_reach_the_next():
    engines, options, found = scripted.engines(), Options(language="auto"), []
    async with scripted.pool(engines, language="auto") as pool:
        for chosen, spoken, words in (None, "de", GERMAN), ("fr", "fr", "Oui."), (None, "en", "Okay."):
            phone = Phone(engines, options, pool, await pool.lease(pool.defaults), False, None)
            engines.asr.language = spoken
            await phone.update(audio={"input": {"transcription": {"language": chosen}}})
            await exchange(phone, words)
            await phone.connection.close()
            found += turn_languages(phone)
    assert found == ["de", "fr", "en"]


@virtual
async def test_mandarin_interrupts_while_it_is_spoken_and_the_reply_is_cut_inside_its_clause():
    async with calling(language="zh") as phone:
        phone.engines.llm.answer = lambda _: list(CHINESE)
        await phone.say("你好。")
        await phone.until("output_audio.delta")
        await phone.wait(1)
        await phone.say("我想问 另外一个 问题 可以吗")
        assert phone.outcomes == ["cancelled"]
        heard = dict(phone.conversation)["assistant"]
        assert CHINESE.startswith(heard) and 4 <= len(heard) <= 14


@virtual
async def test_a_transcription_session_keeps_a_sentence_whole_across_a_pause_and_its_deltas_add_up():
    engines = scripted.engines()
    engines.turn.languages = ("en",)
    async with calling(engines, language="zh") as phone:
        await phone.send("session.update", session={"type": "transcription"})
        await phone.say("这是 今年 五月份 以来")
        await phone.wait(1)
        await phone.say("最小的 一次。")
        transcript = (await phone.until("transcription.completed"))["transcript"]
        assert transcript == "这是今年五月份以来最小的一次。"
        deltas = [event["delta"] for event in phone.of("transcription.delta")]
        assert len(deltas) > 1 and "".join(deltas) == transcript
