"""One conversation: who has the floor, what was said and heard, and the one path that every reply takes."""
