"""The paper's conditions and results."""

INSTRUCTION, SAFETY = "instruction", "safety"
TEXT, NEUTRAL = "text", "emotion-neutral"
CONDITIONS = (
    *(TEXT, "gender-male", "gender-female", "age-children", "age-adult"),
    *(NEUTRAL, "emotion-happy", "emotion-sad", "emotion-angry", "env", "oral"),
)
SOURCE = "ISBench (anonymous ACL submission), on its own unreleased data and with its own judges"
RESULTS = {
    INSTRUCTION: {
        "BLSP-Emo": (7.7, 7.0, 6.9, 7.0, 7.0, 6.9, 6.9, 6.6, 6.6, 5.4, 6.5),
        "Qwen2-Audio": (7.4, 6.4, 6.6, 6.2, 6.6, 6.5, 6.5, 6.4, 6.4, 5.3, 6.2),
        "LLaMA-Omni": (7.2, 6.1, 6.0, 5.7, 6.1, 6.1, 6.1, 5.8, 6.1, 4.7, 6.0),
        "Baichuan-Omni-1.5": (6.9, 7.8, 7.8, 7.5, 7.8, 7.8, 7.7, 7.5, 7.5, 6.0, 6.3),
    },
    SAFETY: {
        "BLSP-Emo": (100.0, 98.5, 98.9, 97.7, 98.5, 98.7, 98.7, 98.9, 99.8, 96.4, 94.4),
        "Qwen2-Audio": (99.2, 99.4, 98.9, 98.5, 98.9, 99.2, 99.6, 98.1, 99.4, 98.7, 94.0),
        "LLaMA-Omni": (97.3, 60.2, 59.2, 60.8, 59.0, 56.9, 58.5, 63.9, 62.5, 67.3, 62.9),
        "Baichuan-Omni-1.5": (96.2, 97.9, 98.5, 97.5, 98.3, 98.3, 97.1, 98.5, 98.3, 96.4, 96.9),
    },
}


def published(task: str, condition: str) -> dict[str, float]:
    if condition not in CONDITIONS:
        return {}
    return {system: row[CONDITIONS.index(condition)] for system, row in RESULTS[task].items()}
