"""Short, stable names for values: the keys of caches, and the marks by which a second run knows its inputs."""

import hashlib
import json


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:32]
