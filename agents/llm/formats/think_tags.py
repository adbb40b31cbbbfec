"""Some open models start their answer with their reasoning, between <think> and </think>."""

OPENING, CLOSING = "<think>", "</think>"


class ThinkFilter:
    """Strips that reasoning, even if a tag is split across chunks. Tags inside the answer are kept."""

    def __init__(self) -> None:
        self.buffer = ""
        self.thinking = False
        self.has_answered = False

    def feed(self, text: str) -> str:
        if self.has_answered:
            return text
        text, self.buffer = self.buffer + text, ""
        while self.thinking or text.lstrip().startswith(OPENING):
            _, closed, after = text.partition(CLOSING)
            self.thinking = not closed
            if self.thinking:
                self.buffer = text[-len(CLOSING) :]
                return ""
            text = after
        if OPENING.startswith(text.lstrip()):
            self.buffer = text
            return ""
        self.has_answered = True
        return text

    def flush(self) -> str:
        return "" if self.thinking else self.buffer
