from tests.contract.case import REAL, Case

CASES = [Case("llm", "transformers-chat", "transformers:HuggingFaceTB/SmolLM2-360M-Instruct", marks=REAL)]
