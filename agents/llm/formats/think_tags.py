"""Some open models write their reasoning into the answer, between <think> and </think>."""


class ThinkFilter:
    """Removes <think>…</think>, wherever the chunks happen to cut it."""

    def __init__(self) -> None:
        self.held = ""
        self.thinking = False
        self.seen_code = False

    def feed(self, text: str) -> str:
        text, shown = self.held + text, ""
        self.held = ""
        # After a backtick the model may be writing about the tag, not using it.
        while text and not self.seen_code:
            tag = "</think>" if self.thinking else "<think>"
            before, found, after = text.partition(tag)
            if not self.thinking and "`" in before:
                self.seen_code = True
                break
            if not found and (start := before.rfind("<")) >= 0 and tag.startswith(before[start:]):
                before, self.held = before[:start], before[start:]
            shown += "" if self.thinking else before
            self.thinking ^= bool(found)
            text = after
        return shown + text

    def rest(self) -> str:
        return "" if self.thinking else self.held
