"""A call from a terminal, on the machine's own microphone and loudspeaker."""
