"""The agent's side of a call: from a prompt to speech, and from speech to what was really played."""
