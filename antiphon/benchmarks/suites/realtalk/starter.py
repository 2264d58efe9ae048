"""Eight English dialogues, written and labelled by a model. Marks are the release's."""

from antiphon.benchmarks.suites.realtalk.manifest import Line, utterances
from antiphon.benchmarks.suites.realtalk.utterances import Turn, Utterance
from antiphon.benchmarks.synth import Cue

NOT_RUN = {
    "Mandarin": "the starter set is English",
    "Drawn-out particles": "the voices cannot draw a word out",
}
_TABLE, _ROOM, _TRAIN = "book a table", "book a hotel", "buy a train ticket"
_TAXI, _WEATHER = "order a taxi", "check the weather"

# What the user says, its intent and slots, and the answer.
_Exchange = tuple[str, str, dict[str, str], str]
_SINGLE: dict[str, list[_Exchange]] = {
    "dinner": [
        (
            "I would like to eat at your restaurant on Friday.",
            _TABLE,
            {"day": "Friday"},
            "Would you like to sit inside?",
        ),
        ("Inside, no, sorry, in the garden.✎", _TABLE, {"place": "garden"}, "The garden is free. What is your name?"),
        ("You can put it under the name of Smith.", _TABLE, {"name": "Smith"}, "Thank you. We will see you on Friday."),
    ],
    "hotel": [
        ("I need, um, a room in, uh, London.⁇", _ROOM, {"city": "London"}, "Of course. Which day will you arrive?"),
        ("We will get there on Monday.", _ROOM, {"day": "Monday"}, "Would you like a single or a double room?"),
        ("A double, a double would be best.↻", _ROOM, {"room": "double"}, "I have a double room for you on Monday."),
    ],
    "train": [
        ("I want to take the train to Paris.", _TRAIN, {"city": "Paris"}, "Which day would you like to travel?"),
        ("On Tuesday, no wait, on Thursday.✎", _TRAIN, {"day": "Thursday"}, "There is a train at noon. Will that do?"),
        ("I would rather leave in the evening.", _TRAIN, {"time": "evening"}, "Then I will get you a later train."),
    ],
    "rain": [
        ("Will it, will it rain in Boston?↻", _WEATHER, {"city": "Boston"}, "Which day are you asking about?"),
        ("I was thinking of this Saturday.", _WEATHER, {"day": "Saturday"}, "I will look up Boston for Saturday."),
        ("And, um, what about, uh, Sunday?⁇", _WEATHER, {"day": "Sunday"}, "I will look up Boston for Sunday as well."),
    ],
}
_MULTI: dict[str, list[_Exchange]] = {
    "weekend": [
        ("Please find me a place to stay in Chicago.", _ROOM, {"city": "Chicago"}, "Which night do you need it for?"),
        (
            "For Friday, I mean for Saturday.✎",
            _ROOM,
            {"day": "Saturday"},
            "Your room is ready. Is there anything else?",
        ),
        ("Will it be cold when I am there?", _WEATHER, {"city": "Chicago"}, "I will look up Chicago for Saturday."),
    ],
    "evening": [
        (
            "Can we, um, have dinner there, uh, tomorrow?⁇",
            _TABLE,
            {"day": "tomorrow"},
            "Yes. Where would you like to sit?",
        ),
        (
            "We would like to sit by the window.",
            _TABLE,
            {"place": "window"},
            "That is done. Do you need anything more?",
        ),
        ("Send a, send a car to the station.↻", _TAXI, {"place": "station"}, "What time should the car be there?"),
    ],
    "journey": [
        ("I need a seat on the train to Berlin.", _TRAIN, {"city": "Berlin"}, "Which day do you want to leave?"),
        ("Um, I think, uh, on Wednesday.⁇", _TRAIN, {"day": "Wednesday"}, "You have a seat. Can I help with more?"),
        ("I also need a room in the same city.", _ROOM, {"city": "Berlin"}, "How many nights will you stay in Berlin?"),
    ],
    "flight": [
        ("Is it, is it sunny in Madrid?↻", _WEATHER, {"city": "Madrid"}, "I will find out. Are you going there today?"),
        ("Yes, and I need a car to the airport.", _TAXI, {"place": "airport"}, "When should the driver come?"),
        (
            "In the morning, sorry, in the afternoon.✎",
            _TAXI,
            {"time": "afternoon"},
            "The car will come this afternoon.",
        ),
    ],
}


def read() -> list[Utterance]:
    lines = []
    for name, exchanges in (_MULTI | _SINGLE).items():
        for said, intent, slots, answer in exchanges:
            lines.append(Line(text=said, intent=intent, slots={slot: [value] for slot, value in slots.items()}))
            lines.append(Line(text=answer, role="assistant"))
            for line in lines[-2:]:
                line.dialogue, line.domains = name, "multi" if name in _MULTI else "single"
    return list(utterances(lines))


def cue(turn: Turn) -> Cue:
    """A recogniser tidies disfluent speech, so it cannot check it."""
    return Cue(turn.text, voice=int(turn.role == "assistant"), language="en", checked=not turn.disfluencies)
