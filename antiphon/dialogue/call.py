"""One call, whichever engines serve it: its history, its driver, the operator's program, and its end."""

import asyncio
import enum
import logging
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace

from antiphon.dialogue import events
from antiphon.dialogue.cascade import Cascade
from antiphon.dialogue.chronicle import Chronicle
from antiphon.dialogue.discretion import keep_out_of_the_log
from antiphon.dialogue.driver import Driver, Lasting, Request
from antiphon.dialogue.hearing.ear import Ear
from antiphon.dialogue.history import History, Item
from antiphon.dialogue.keypad import Keypad
from antiphon.dialogue.options import Options, ReplyOptions
from antiphon.dialogue.out_of_band import OutOfBand
from antiphon.dialogue.program import END_CALL, Program, Telephone
from antiphon.dialogue.program.errands import Errands, Round
from antiphon.dialogue.program.handle import Handle
from antiphon.dialogue.program.hooks import Hooks
from antiphon.dialogue.relay import Relay
from antiphon.engines import Engines, worker
from antiphon.engines.e2e import DuplexModel
from antiphon.errors import CallError

log = logging.getLogger(__name__)

GREETING_DELAY_S = 0.3  # for the client to choose its audio format
MAX_TOOL_ROUNDS = 5  # after one turn of the user's; then the model must speak
MAX_WAITING_SCRIPTS = 32  # more are dropped
LINGER_S = 0.3  # between the last word and hanging up, for the network and the listener's buffers


class _Leaving(enum.Enum):
    UNLESS_INTERRUPTED = enum.auto()
    FOR_CERTAIN = enum.auto()


class Call:
    def __init__(
        self,
        engines: Engines,
        options: Options,
        program: Program,
        history: History,
        chronicle: Chronicle,
        emit: events.Emit,
        *,
        call_id: str,
        details: Mapping[str, str],
        number: str = "",
        telephone: Telephone | None = None,
    ) -> None:
        worker.observer.set(chronicle.work)  # the tasks of this call inherit it
        keep_out_of_the_log(history)
        self.engines, self.history = engines, history
        self.telephone, self.keypad = telephone, Keypad(self._on_key, self._on_keys)
        # Only a plain number reaches the model: the rest of what a caller says of itself could be any text.
        self._about_caller = f"\nThe caller's phone number is {number}." * bool(re.fullmatch(r"\+?[0-9]{2,20}", number))
        self._transfer: Callable[[], Awaitable[None]] | None = None
        self.out_of_band = OutOfBand(self.history, emit)
        self._options, self._program, self._chronicle, self._tell = options, program, chronicle, emit
        self._loop = asyncio.get_running_loop()
        self._instructions: str | None = None  # the program's, in place of the session's
        self._tool_rounds = 0
        self._leaving: _Leaving | None = None
        self._heard_by = 0.0  # when all the audio that has been sent will have been played
        self._closing: asyncio.Task[None] | None = None
        self._parting: asyncio.Task[None] | None = None  # waits out a farewell that the caller may still interrupt
        handle = Handle(self, call_id, details)
        self._hooks, self._errands = Hooks(program, handle, self.history), Errands(program.tools, handle, self._settle)
        self._lasting = Lasting(self.history, Ear(engines.vad), chronicle, self._on_event)
        self.driver = self._new_driver()
        self._timers: list[asyncio.TimerHandle | asyncio.Task[None]] = [
            self._loop.call_later(GREETING_DELAY_S, self._greet)
        ]

    @property
    def language_setting(self) -> str:
        return self._options.language

    # What the client asks for

    def use(self, engines: Engines) -> None:
        """Go on with other engines, and the same history."""
        old, self.engines = self.engines.llm, engines
        if old is not engines.llm and (isinstance(old, DuplexModel) or isinstance(engines.llm, DuplexModel)):
            waiting, transcriptions = self.driver.hand_over()
            self.driver = self._new_driver()
            if waiting:
                self._timers.append(asyncio.create_task(self._ask_again(waiting, transcriptions)))
        else:
            self.driver.use(engines)

    def configure(self, options: Options) -> None:
        self._options = options
        self.driver.configure(self._effective_options)

    def add(self, item: Item, place: int | None = None) -> None:
        self.history.add(item, place)
        self._note(item)
        if item.role == "user":
            self._stay()
        self.driver.added(item)
        if item.role == "user":
            self._chronicle.typed(item)

    def respond(self, options: ReplyOptions, metadata: Mapping[str, str] | None = None) -> None:
        # A tool's result may come at any time, and is no reason to talk over the user.
        after_result = [item.role for item in self.history.items[-1:]] == ["tool"]
        request = Request(self._with_program(options), metadata, patient=after_result)
        if options.out_of_band:
            self.out_of_band.start(request, self.engines, self.driver.language)
        else:
            self.driver.respond(request)

    def close(self) -> asyncio.Task[None]:
        """The task ends when the program's tools and hooks have."""
        if self._closing is None:
            self._closing = asyncio.create_task(self._wind_down())
            for timer in self._timers:
                timer.cancel()
            self.keypad.close()
            self.out_of_band.close()
            self.driver.close()
            self._chronicle.close()
        return self._closing

    # What the program asks for, perhaps when the call is over

    def instruct(self, instructions: str) -> None:
        self._instructions = instructions
        if not self._closing:
            self.configure(self._options)

    def say(self, text: str) -> None:
        if not self._closing and self._options.answers and self.driver.scripts_waiting < MAX_WAITING_SCRIPTS:
            self.driver.respond(Request(self._options.reply, script=text, patient=True))

    def interrupt(self) -> None:
        if not self._closing:
            self.driver.cancel()
            self._tell(events.Hushed())

    def hang_up(self, transfer: Callable[[], Awaitable[None]] | None = None) -> None:
        self._leaving, self._transfer = _Leaving.FOR_CERTAIN, transfer or self._transfer
        self._settle()

    # What happens

    def _on_event(self, event: events.Event) -> None:
        self._tell(event)
        match event:
            case events.ResponseAudio(_, audio, queued_s):
                self._heard_by = self._loop.time() + queued_s + audio.seconds
            case events.MessageOpened(response) if not response.aside:
                self._note(response.item)
            case events.ToolCalled(response, item) if item.private and item.call:
                if self._program.tools.get(item.call.name) is END_CALL:
                    self._leaving = self._leaving or _Leaving.UNLESS_INTERRUPTED
                self._errands.start(response, item.call)
            case events.SpeechStarted():
                self._stay()
            case events.TurnCommitted() if self._options.turns is None:
                self._stay()
            case events.Transcribed(item):
                self._note(item)
                if not self._options.answers:
                    self._hooks.report_turns()
            case events.ResponseEnded(response) if not response.aside:
                # Later, when it is known whether the floor takes the turn back.
                self._loop.call_soon(self._hooks.report_turns)
                self._loop.call_soon(self._settle)

    def _note(self, item: Item) -> None:
        self._hooks.note(item)
        if item.role == "user":
            self._tool_rounds = 0

    def _settle(self) -> None:
        """Results join the history between responses, so that the next one has them last."""
        if self._closing or self.driver.response or self.driver.scripts_waiting:
            return
        rounds = self._errands.take_finished()
        for result in (result for finished in rounds for result in finished.results):
            self.add(result)
        if any(map(self._needs_words, rounds)) and not self.driver.responding:
            self._follow_up(written=not any(finished.response.options.spoken for finished in rounds))
        if self._leaving and not self.driver.responding and not self._errands.outstanding:
            delay = max(0.0, self._heard_by - self._loop.time()) + LINGER_S
            self._timers.append(leave := asyncio.create_task(self._leave(delay, self._transfer)))
            if self._leaving is _Leaving.UNLESS_INTERRUPTED:
                self._parting = leave
            self._leaving = self._transfer = None

    def _stay(self) -> None:
        """The caller has more to say."""
        if self._leaving is _Leaving.UNLESS_INTERRUPTED:
            self._leaving = None
        if self._parting and self._loop.time() < self._heard_by:  # after the last word, it is no interruption
            self._parting.cancel()

    async def _leave(self, delay: float, transfer: Callable[[], Awaitable[None]] | None) -> None:
        await asyncio.sleep(delay)
        try:
            if transfer:
                await transfer()
        except CallError as error:
            log.warning("A transfer failed: %s", error)
            self.add(Item("system", "The transfer failed. Tell the caller so.", private=True))
            self._follow_up()
        else:
            self._tell(events.HungUp())

    async def _ask_again(self, waiting: list[Request], transcriptions: set[asyncio.Task[None]]) -> None:
        """For the responses that the last driver had yet to start."""
        if transcriptions:
            await asyncio.wait(transcriptions)
        for request in waiting:
            model = self.engines.llm
            if not isinstance(model, DuplexModel) or (model.steerable and request.options.context is None):
                self.driver.respond(request)
            elif request.script is None:
                self._tell(events.EngineFailed("the new model cannot be asked for the response that was waiting"))

    def _on_key(self) -> None:
        self._stay()
        self.interrupt()

    def _on_keys(self, keys: str) -> None:
        self.add(Item("user", f"(On the keypad) {keys}", private=True))
        if self._options.answers:
            self.driver.respond(Request(self._effective_options.reply, patient=True))

    def _needs_words(self, finished: Round) -> bool:
        response = finished.response
        answered = {item.call for item in self.history.items if item.role == "tool"}
        if any(item.call and item.call not in answered for item in response.outputs):
            return False  # the client has a tool to run too, and will ask for the response
        farewell_only = all(
            result.call and self._program.tools.get(result.call.name) is END_CALL for result in finished.results
        )
        return not (farewell_only and (response.item in response.outputs or not self._leaving))

    def _follow_up(self, *, written: bool = False) -> None:
        self._tool_rounds += 1
        options = self._effective_options.reply
        options = replace(options, spoken=options.spoken and not written)
        must_speak = self._tool_rounds >= MAX_TOOL_ROUNDS or self._leaving is not None
        self.driver.respond(Request(replace(options, tool_choice="none" if must_speak else "auto"), patient=True))

    def _greet(self) -> None:
        if self._options.greeting and not (self.history.items or self.driver.user_active or self.driver.responding):
            self.say(self._options.greeting)

    async def _wind_down(self) -> None:
        await self._errands.finish()
        await self._hooks.finish()

    def _new_driver(self) -> Driver:
        if isinstance(model := self.engines.llm, DuplexModel):
            return Relay(model, self.engines, self._effective_options, self._lasting)
        return Cascade(self.engines, self._effective_options, self._lasting)

    @property
    def _effective_options(self) -> Options:
        return replace(self._options, reply=self._with_program(self._options.reply))

    def _with_program(self, options: ReplyOptions) -> ReplyOptions:
        if options.out_of_band:
            return options
        if self._instructions is not None and options.instructions == self._options.reply.instructions:
            options = replace(options, instructions=self._instructions)
        options = replace(options, instructions=options.instructions + self._about_caller)
        if options.tool_choice == "required":  # of the client's own tools
            return options
        return replace(options, tools=(*(tool.spec for tool in self._program.tools.values()), *options.tools))
