from hashlib import sha256


def is_set_aside(id: object) -> bool:
    """A third of the rows or documents, on which nothing was tuned."""
    return int(sha256(str(id).encode()).hexdigest(), 16) % 3 == 0
