"""The paper's figures. They are of another corpus than any that is free, so they give only a sense of scale."""

from antiphon.benchmarks.scores import Published

SOURCE = "Arora et al., ESPnet-SDS (2025), on Switchboard Eval 2000: another corpus, and not a like-for-like comparison"

RECOGNISERS: dict[str, Published] = {
    "WER": {"OWSM 3.1": 14.4, "Whisper large": 22.5},
    "CER": {"OWSM 3.1": 11.2, "Whisper large": 22.3},
}
# Its DialoGPT perplexity also covers the user's words, so that is left out.
MODELS: dict[str, Published] = {
    measure: dict(zip(("LLaMA-3.2-1B", "SmolLM2-1.7B", "Mini-Omni"), values, strict=True))
    for measure, values in {
        "Perplexity": (48.2, 113.7, 18.7),
        "Self-BLEU-2": (75.9, 77.1, 93.3),
        "Auto-BLEU-2": (0.4, 0.3, 6.2),
        "VERT": (5.7, 5.0, 24.1),
        "Similarity": (55.8, 49.5, 61.5),
    }.items()
}
VOICES: dict[str, Published] = {"WER": {"LJSpeech VITS": 15.1}, "UTMOS": {"LJSpeech VITS": 4.06}}
