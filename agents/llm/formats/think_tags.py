"""Some open models start their answer with their reasoning, between <think> and </think>."""

OPENING, CLOSING = "<think>", "</think>"


class ThinkFilter:
    """Removes it, wherever the chunks happen to cut it. Once the answer has begun, a tag is only text."""

    def __init__(self) -> None:
        self.held = ""
        self.thinking = False
        self.has_answered = False

    def feed(self, text: str) -> str:
        if self.has_answered:
            return text
        text, self.held = self.held + text, ""
        while self.thinking or text.lstrip().startswith(OPENING):
            _, closed, after = text.partition(CLOSING)
            self.thinking = not closed
            if self.thinking:
                self.held = text[-len(CLOSING) :]
                return ""
            text = after
        if OPENING.startswith(text.lstrip()):
            self.held = text
            return ""
        self.has_answered = True
        return text

    def rest(self) -> str:
        return "" if self.thinking else self.held
