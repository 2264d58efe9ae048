"""What the system is asked, in each language."""

from collections.abc import Sequence
from dataclasses import dataclass

from antiphon.benchmarks.suites.realtalk.utterances import Language, Role, Turn


@dataclass(frozen=True)
class Prompts:
    analyst: str
    assistant: str
    intent: str
    slot: str
    unknown: str  # in place of an intent that could not be read
    comma: str
    speakers: dict[Role, str]


PROMPTS: dict[Language, Prompts] = {
    "en": Prompts(
        analyst="You label the last utterance of a dialogue. Give the label in the form asked for, and nothing else.",
        assistant="You are the assistant in a service dialogue. Answer the user's last turn briefly and to the point.",
        intent='Which one of these is the intent of that last utterance: {choices}? Begin with "The intent is:".',
        slot=(
            'The intent of that last utterance is "{intent}". What is the value of its slot "{slot}"?'
            ' Answer in the form "{slot} is: [value]", with commas between values if there are several.'
        ),
        unknown="unknown",
        comma=", ",
        speakers={"user": "User: ", "assistant": "Assistant: "},
    ),
    "zh": Prompts(
        analyst="你负责给对话的最后一句话加标签。只按要求的格式作答，不要解释。",
        assistant="你是这段服务对话里的客服。请针对用户的最后一句话，用中文简短作答。",
        intent="刚才最后那句话想做什么？只能从这些里挑一个：{choices}。回答写成“意图是：标签”。",
        slot="刚才最后那句话的意图为“{intent}”。其中“{slot}”取什么值？回答写成“{slot}是：[值]”，有多个值就用逗号隔开。",
        unknown="不明",
        comma="、",
        speakers={"user": "用户：", "assistant": "客服："},
    ),
}


def transcript(turns: Sequence[Turn], language: Language) -> str:
    return "\n".join(PROMPTS[language].speakers[turn.role] + turn.text for turn in turns)
