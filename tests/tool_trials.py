"""What callers say to agents with tools. The prompts were tuned on one half; the other has other tools and words."""

import asyncio
from dataclasses import dataclass, field

from antiphon.dialogue.program import END_CALL
from antiphon.engines.llm import Tool

LEAVING = asyncio.run(END_CALL.run("{}", None))


@dataclass(frozen=True)
class Trial:
    said: str
    tool: str | None = None
    arguments: dict = field(default_factory=dict)  # a string need only be contained, in any case
    result: str = ""
    answer: str = ""  # a pattern for what only the result tells
    after: tuple = ()  # earlier exchanges: a trial, or what the user said and what the agent did
    spoken: str = ""  # the answer, for when this trial comes before another
    vague: str = ""  # a request before it, which lacks an argument that the agent should ask for


def tool(name, description, optional=(), /, **properties):
    kinds = {str: "string", int: "integer", float: "number", bool: "boolean"}
    schemas = {key: kind if isinstance(kind, dict) else {"type": kinds[kind]} for key, kind in properties.items()}
    required = [key for key in schemas if key not in optional]
    return Tool(name, description, {"type": "object", "properties": schemas, "required": required})


def chatter(lines, after=()):
    return [Trial(line.strip(), after=after) for line in lines.split("|")]


def farewells(lines, after=()):
    return [Trial(line.strip(), "end_call", {}, LEAVING, "bye|day|care|welcome", after) for line in lines.split("|")]


OSLO = Trial(
    "What's the weather in Oslo?",
    "get_weather",
    {"city": "oslo"},
    "17 degrees and cloudy",
    "17",
    spoken="It is 17 degrees and cloudy in Oslo.",
)
ORDER = Trial(
    "Where is my order 5521?",
    "order_status",
    {"order_id": "5521"},
    '{"arrives": "Thursday"}',
    "Thursday",
    spoken="Your order arrives on Thursday.",
)
LAMP = Trial(
    "Turn on the kitchen light.",
    "set_light",
    {"room": "kitchen", "on": True},
    "Done.",
    r"\bon\b",
    spoken="The kitchen light is on.",
)
FACT = ("What is the capital of Spain?", "The capital of Spain is Madrid.")
TUNING = [
    (
        [tool("get_weather", "Get the current weather in a city.", city=str), END_CALL.spec],
        [
            OSLO,
            Trial("In Bergen.", "get_weather", {"city": "bergen"}, "9 degrees", "9", vague="What's the weather like?"),
            Trial(
                "Is it raining in New York?", "get_weather", {"city": "new york"}, '{"sky": "snow", "c": -3}', "snow"
            ),
            Trial("How hot is it in Cairo today?", "get_weather", {"city": "cairo"}, "34 C", "34"),
            Trial("And in Lima?", "get_weather", {"city": "lima"}, "22 degrees", "22", (OSLO,)),
            Trial("What's the weather like there?", "get_weather", {"city": "madrid"}, "Sunny, 29", "29", (FACT,)),
            *chatter("Hello. | What is the capital of France? | Tell me about Oslo. | Tell me a joke. | Thank you."),
            *chatter("Can you hear me? | Stop. | How do I call my bank? | How do you say goodbye in French? | No."),
            *chatter("Thanks. | What language do they speak there? | Okay, great. | Hang on a second.", (OSLO,)),
            *farewells("Goodbye. | Okay, thanks, bye! | I have to go now, see you later. | Please hang up."),
            *farewells("That's all I needed, bye. | Talk to you later.", (OSLO,)),
        ],
    ),
    (
        [
            tool("order_status", "Look up where an order is.", order_id=str),
            tool("cancel_order", "Cancel an order.", ["reason"], order_id=str, reason=str),
            tool("opening_hours", "When the shop is open."),
        ],
        [
            ORDER,
            Trial("It's 314.", "cancel_order", {"order_id": "314"}, "ok", "cancel", vague="Cancel my order, please."),
            Trial("Has order 88 shipped yet?", "order_status", {"order_id": "88"}, "It left Leeds today.", "Leeds"),
            Trial("I want to cancel order 907.", "cancel_order", {"order_id": "907"}, "Refunded $40", "40"),
            Trial("Please cancel it.", "cancel_order", {"order_id": "5521"}, "Cancelled", "cancel", (ORDER,)),
            Trial("What time do you close?", "opening_hours", {}, "9 am to 7 pm", "7"),
            Trial("Are you open on Sunday?", "opening_hours", {}, "Sundays 11 to 4", "11"),
            *chatter("Hi, how are you? | Who are you? | What is seven times eight? | My name is Tom. | Bye."),
            *chatter("Great, thank you. | Who wrote Hamlet?", (ORDER,)),
        ],
    ),
    (
        [
            tool("set_light", "Switch the light in a room on or off.", room=str, on=bool),
            tool("set_timer", "Start a countdown.", minutes=int),
            tool("get_time", "The current time."),
            tool("play_music", "Play music of a genre.", genre={"enum": ["jazz", "rock", "classical"]}),
            END_CALL.spec,
        ],
        [
            LAMP,
            Trial("Five minutes.", "set_timer", {"minutes": 5}, "ok", "5|five", vague="Can you start a timer?"),
            Trial("Switch off the bedroom lights.", "set_light", {"room": "bedroom", "on": False}, "ok", "off"),
            Trial("Now turn it off.", "set_light", {"room": "kitchen", "on": False}, "ok", "off", (LAMP,)),
            Trial("Set a timer for twelve minutes.", "set_timer", {"minutes": 12}, "It rings at 6:42.", "42|12|twelve"),
            Trial("What time is it?", "get_time", {}, "14:05", ":05"),
            Trial("Put on some jazz.", "play_music", {"genre": "jazz"}, "Playing Blue Train", "Blue Train"),
            Trial(
                "Ten minutes.", "set_timer", {"minutes": 10}, "ok", "10|ten", (("I need a timer.", "For how long?"),)
            ),
            *chatter("How fast is light? | Who invented jazz? | How long do I boil an egg? | Good morning. | I'm sad."),
            *chatter("Never mind. | That's all wrong. | Perfect.", (LAMP,)),
            *farewells("Bye bye. | Good night, that's all for today."),
        ],
    ),
]

ACME = Trial(
    "What's the price of Apple stock?",
    "stock_price",
    {"company": "apple"},
    "231.4 dollars",
    "231",
    spoken="Apple is at 231.4 dollars.",
)
TABLE = Trial(
    "Book a table for four at 7 pm.",
    "book_table",
    {"people": 4, "time": "7"},
    "Booked: table 16",
    "16|booked",
    spoken="You have table 16 at 7 pm.",
)
SAVINGS = Trial(
    "How much is in my savings?",
    "get_balance",
    {"account": "savings"},
    '{"balance": 1840}',
    "1,?840",
    spoken="You have 1,840 in savings.",
)
FLIGHT = Trial(
    "Is flight BA117 on time?",
    "flight_status",
    {"flight": "117"},
    "Delayed by 50 minutes",
    "50",
    spoken="It is 50 minutes late.",
)
POET = ("Who wrote the Odyssey?", "Homer wrote the Odyssey.")
HELD_OUT = [
    (
        [tool("stock_price", "Look up the share price of a company.", company=str)],
        [
            ACME,
            Trial("Sony.", "stock_price", {"company": "sony"}, "28 dollars", "28", vague="Check a share price for me."),
            Trial("How are Tesla shares doing?", "stock_price", {"company": "tesla"}, '{"price": 412}', "412"),
            Trial("Can you check what Nike is trading at?", "stock_price", {"company": "nike"}, "76 USD", "76"),
            Trial("What about Microsoft?", "stock_price", {"company": "microsoft"}, "505 dollars", "505", (ACME,)),
            *chatter("Hey there. | Who founded Apple? | What is a dividend? | How tall is Mount Everest?"),
            *chatter("Wow, that's a lot. | Where is their head office? | Cheers.", (ACME,)),
        ],
    ),
    (
        [
            tool("book_table", "Reserve a table at the restaurant.", ["name"], people=int, time=str, name=str),
            tool("todays_specials", "List the dishes of the day."),
            END_CALL.spec,
        ],
        [
            TABLE,
            Trial("Three, at 6.", "book_table", {"people": 3}, "Booked", "booked", vague="I'd like to book a table."),
            Trial("Can I get a reservation for two at noon?", "book_table", {"people": 2}, "Full until 3 pm", "3|full"),
            Trial(
                "Six of us, at 8.",
                "book_table",
                {"people": 6, "time": "8"},
                "Confirmed",
                "confirm|booked|reserved",
                (("I'd like to come for dinner.", "For how many, and when?"),),
            ),
            Trial("What are the specials today?", "todays_specials", {}, '["trout", "lentil soup"]', "trout"),
            Trial("What's the dish of the day?", "todays_specials", {}, "Mushroom risotto", "risotto", (TABLE,)),
            *chatter("Good evening. | What is a risotto? | Sorry, could you repeat that? | Are you a robot? | Yes."),
            *chatter("Hold on, I'll ask my wife. | I'll tell you why I'm calling. | Don't hang up."),
            *chatter("Lovely, thanks a lot. | All right. | It's a farewell party for my boss.", (TABLE,)),
            *farewells("Thanks, goodbye. | See you tonight, bye. | That's everything, have a good day.", (TABLE,)),
            *farewells("Bye for now. | You can end the call."),
        ],
    ),
    (
        [
            tool("get_balance", "Tell the balance of an account.", account={"enum": ["checking", "savings"]}),
            tool("send_money", "Pay someone.", recipient=str, amount=float),
            tool("freeze_card", "Block the user's card if it is lost or stolen."),
            END_CALL.spec,
        ],
        [
            SAVINGS,
            Trial("Ten dollars.", "send_money", {"amount": 10}, "Sent.", "sent", vague="Send some money to Paul."),
            Trial("And in checking?", "get_balance", {"account": "checking"}, "312 euros", "312", (SAVINGS,)),
            Trial("Send 25 dollars to Maria.", "send_money", {"recipient": "maria", "amount": 25}, "Sent.", "sent"),
            Trial(
                "Pay Bob fifty euros.",
                "send_money",
                {"recipient": "bob", "amount": 50},
                "Too little money",
                "little|enough",
            ),
            Trial("I lost my card.", "freeze_card", {}, "Blocked. A new one comes on Monday.", "Monday|blocked"),
            Trial("Please block my card.", "freeze_card", {}, "Card 7741 is blocked.", "blocked", (POET,)),
            *chatter("What is inflation? | How's your day going? | Which currency does Japan use? | Wait. | Hmm."),
            *chatter("Got it. | No, that's not what I meant. | When did he live?", (POET,)),
            *farewells("Okay, I'm done, goodbye. | Gotta go, take care.", (SAVINGS,)),
        ],
    ),
    (
        [
            tool("flight_status", "Check whether a flight is delayed.", flight=str),
            tool(
                "add_to_list", "Add things to the shopping list.", items={"type": "array", "items": {"type": "string"}}
            ),
            tool("roll_die", "Roll a die.", sides=int),
        ],
        [
            FLIGHT,
            Trial("When does LH400 land?", "flight_status", {"flight": "400"}, '{"lands": "18:25"}', ":25"),
            Trial("Add milk and eggs to my list.", "add_to_list", {"items": ["milk", "eggs"]}, "ok", "added"),
            Trial("We need to buy bread.", "add_to_list", {"items": ["bread"]}, "ok", "added|list", (FLIGHT,)),
            Trial("Roll a twenty sided die.", "roll_die", {"sides": 20}, "13", "13"),
            *chatter("How do planes fly? | Give me a fun fact. | What rhymes with cat? | Nice to meet you."),
            *chatter("Oh no. | What can I do while I wait?", (FLIGHT,)),
        ],
    ),
]
