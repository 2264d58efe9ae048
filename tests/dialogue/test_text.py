import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antiphon.dialogue.text import Break, Word, WordSplitter, split_words


def spoken(text):
    return " ".join(word.spoken for word in split_words(text))


def written(words):
    return "".join(word.written for word in words)


def sentences(text):
    splitter = WordSplitter()
    words = [word for char in text for word in splitter.push(char)] + splitter.flush()
    marked = "".join(word.written + "\n" * (word.ends is Break.SENTENCE) for word in words)
    return [line.strip() for line in marked.splitlines()]


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Lee paid $3.5 in 1999.", "Then"],
        ["(See above.)", "Next"],
        ['He said "stop!"', "We did."],
        ["J. K. Rowling lives in the U.S.", "Then she left."],
        ["The U.S. Army is in Washington, D.C., today."],
        ["Come at 5 p.m. Monday or 6 p.m.", "Bring pens, ink, etc.", "Thanks."],
        ["No.", "Try No. 5 on Main St.", "Turn left."],
        ["So do I.", "Ask Jan.", "She knows."],
        ["यह ठीक है।", "अब"],
        ["كيف حالك؟", "بخير"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(expected):
    assert sentences(" ".join(expected)) == expected


def test_text_without_spaces_splits_at_its_marks():
    assert split_words("「你好。」今天，5号") == [
        Word("「你好。」", "你好。", Break.SENTENCE),
        Word("今天，", "今天，", Break.CLAUSE),
        Word("5号", "5号", Break.NONE),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$3.50,", "three dollars and fifty cents,"),
        ("$1 £0.01 €2.00", "one dollar one penny two euros"),
        ("$3.5 million.", "three point five million dollars."),
        ("£2bn", "two billion pounds"),
        ("$5-10", "five to ten dollars"),
        ("$9/month", "nine dollars per month"),
        ("1,250,000", "one million two hundred and fifty thousand"),
        ("3.14 or .5", "three point one four or point five"),
        ("in 1999, 2005", "in nineteen ninety-nine, two thousand and five"),
        ("the 1980s and '90s", "the nineteen eighties and nineties"),
        ("21st", "twenty-first"),
        ("12.5%", "twelve point five percent"),
        ("3:05 or 4:00", "three oh five or four o'clock"),
        ("9:00 a.m. or 5pm", "nine A-M or five P-M"),
        ("June 5, 2024", "June fifth, twenty twenty-four"),
        ("Jan. 3-4", "January third to fourth"),
        ("on 5 June", "on the fifth of June"),
        ("2024-03-09", "March ninth, twenty twenty-four"),
        ("25/12/1990", "December twenty-fifth, nineteen ninety"),
        ("5-10% in 1914–1918", "five to ten percent in nineteen fourteen to nineteen eighteen"),
        ("3/4 or 1 1/2 or ½", "three quarters or one and a half or one half"),
        ("24/7", "twenty-four seven"),
        ("415-555-0199", "four one five, five five five, zero one nine nine"),
        ("(415) 555-0199", "four one five five five five, zero one nine nine"),
        ("+1 415 555 2199", "plus one four one five five five five two one nine nine"),
        ("1 km, 1500 km, 2kg", "one kilometer, one thousand five hundred kilometers, two kilograms"),
        ("-5°C", "minus five degrees Celsius"),
        ("2 * 3 = 6, 2*3", "two times three equals six, two times three"),
        ("7 - 2 + 1", "seven minus two plus one"),
        ("call 911", "call nine one one"),
        ("4.5/5", "four point five out of five"),
        ("the U.S. or U.S.A. team", "the U-S or USA team"),
        ("R&D", "R and D"),
        ("a 10-year-old", "a ten year-old"),
        ("Mr. and Mrs. Lee vs. Dr. Wu", "Mister and Missus Lee versus Doctor Wu"),
        ("Visit St. Louis or Elm St. today", "Visit Saint Louis or Elm Street today"),
        ("e.g., tea, i.e. leaves, etc.", "for example, tea, that is leaves, et cetera."),
        ("No. 5", "Number five"),
        ("42. That is all.", "forty-two. That is all."),
        ("well—maybe", "well, maybe"),
    ],
)
def test_readings(text, expected):
    assert spoken(text) == expected
    assert written(split_words(text)) == text


@pytest.mark.parametrize(
    ("text", "clean", "speech"),
    [
        ("## Plan\n- **first**\n* _second_", "Plan first second", "Plan. first. second"),
        ("1. Mix\n2) Bake", "Mix Bake", "Mix. Bake"),
        ("Hi 👩‍💻 there❤️!<|im_end|>", "Hi there!", "Hi there!"),
        ("See [the docs](https://example.com/a_b).", "See the docs.", "See the docs."),
        ("```sh\nrun `it`\n```\n---\n", "run it", "run it."),
        ("| a | b |\n|---|:---:|\n| c | d |\n", "a b c d", "a , b . c , d ."),
        ("Plan 🎉\nGo - now", "Plan Go - now", "Plan . Go , now"),
        ("**🎉**\n", "", ""),
    ],
)
def test_markup_is_dropped(text, clean, speech):
    assert written(split_words(text)) == clean
    assert spoken(text) == speech


@pytest.mark.parametrize("text", ["The", "Paris.", "Dr.", "yes,", "June", "$5,", "75", "in 1999."])
def test_a_word_is_released_by_the_first_space_after_it(text):
    splitter = WordSplitter()
    assert written(splitter.push(text) + splitter.push(" ")) == text


@pytest.mark.parametrize("text", ["$3.5 ", "St. ", "No. ", "U.S. "])
def test_a_word_that_depends_on_the_next_is_held(text):
    assert WordSplitter().push(text) == []


def test_peek_guesses_without_changing_anything():
    splitter = WordSplitter()
    assert splitter.peek() == ""
    splitter.push("$2 mill")
    assert splitter.peek() == "two dollars mill"
    assert [word.spoken for word in splitter.push("ion ")] == ["two", "million dollars"]


def test_flush_releases_a_stalled_sentence():
    splitter = WordSplitter()
    assert splitter.push("Done.") == []
    assert splitter.flush() == [Word("Done.", "Done.", Break.SENTENCE)]
    assert splitter.flush() == []


@pytest.mark.parametrize("parts", [("Done.", " Next"), ("Done. ", "Next"), ("capi", "tal"), ("Done", "."), ("-", "5")])
def test_spacing_survives_a_stall(parts):
    splitter = WordSplitter()
    words = [word for part in parts for word in splitter.push(part) + splitter.flush()]
    assert written(words) == "".join(parts)


PIECES = [
    *" \n.,!-*_#|$%/:()[]`。—😀05aI",
    *["  ", "Dr.", "St. ", "No. ", "U.S. ", "Then", "1999", "12", " million", " km", "June ", "<|im_end|>", "](", "pm"],
]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=30).map("".join), st.integers(1, 5))
def test_fragments_and_peeks_do_not_change_the_words(text, size):
    splitter, words = WordSplitter(), []
    for start in range(0, len(text), size):
        words += splitter.push(text[start : start + size])
        splitter.peek()
    assert words + splitter.flush() == split_words(text)
    assert all(word.spoken.strip() for word in words)


@pytest.mark.parametrize("unit", ["a", "*", "<|", "_", ".", "[", "😀"])
def test_a_100_kb_run_takes_linear_time(unit):
    def seconds(length):
        started = time.process_time()
        split_words(unit * (length // len(unit)))
        return time.process_time() - started

    assert seconds(100_000) < 30 * seconds(10_000) + 0.1


def test_a_number_too_long_to_name_is_read_digit_by_digit():
    assert spoken("7" * 5000).split() == ["seven"] * 5000
