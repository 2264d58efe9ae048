"""The user's side of a call: from samples to voice, from voice to words, from words to how long to wait."""
