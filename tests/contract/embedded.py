from tests.contract.case import REAL, Case

CASES = [
    Case("vad", "silero", "silero"),
    Case("turn", "head", "head", marks=REAL),
    Case("asr", "whisper", "openai/whisper-base", marks=REAL),
    Case("llm", "llama", "HuggingFaceTB/SmolLM2-360M-Instruct", marks=REAL),
    Case("tts", "piper", "en_US-ljspeech-medium", marks=REAL),
]
