"""An agent inside a FastAPI app, with hooks that keep each call's transcript.

    uvicorn examples.shop:app

Calls go to ws://127.0.0.1:8000/voice/v1/realtime?name=Ada, and /transcripts lists those that have ended.
"""

from fastapi import FastAPI

from antiphon import Agent, CallHandle, ToolError, Turn

ORDERS = {1042: "It has shipped, and arrives on Friday.", 1043: "It is being packed."}
transcripts: dict[str, list[Turn]] = {}

app = FastAPI()
agent = Agent("You answer the phone for a shop. Answer in one short sentence.")
agent.mount(app, "/voice")


@agent.tool
async def order_status(order_number: int) -> str:
    """Look up an order: "Has order 7 shipped?" "Where is my parcel?" "When does number 310 arrive?" """
    if order_number not in ORDERS:
        raise ToolError("there is no order with that number")
    return ORDERS[order_number]


@agent.on_start
async def welcome(call: CallHandle) -> None:
    call.state["turns"] = []
    call.say(f"Hello {call.details.get('name', 'there')}. How can I help?")


@agent.on_turn
async def note(call: CallHandle, turn: Turn) -> None:
    call.state["turns"].append(turn)


@agent.on_end
async def file(call: CallHandle) -> None:
    transcripts[call.id] = call.state["turns"]


@app.get("/transcripts")
def list_transcripts() -> dict[str, list[Turn]]:
    return transcripts
