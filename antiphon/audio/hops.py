"""The rate at which the user is listened to, and the step by which that goes."""

RATE = 16000
HOPS_PER_SECOND = 100
HOP = RATE // HOPS_PER_SECOND
HOP_S = 1 / HOPS_PER_SECOND
