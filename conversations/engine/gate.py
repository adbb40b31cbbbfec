"""The gate: what a tool may do, given how much web text the agent has seen. See docs/safety.md."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto


class Exposure(IntEnum):
    CLEAN = 0
    DERIVED = 1  # Text written from the web earlier is in the history, or in a file that was read.
    DOCUMENT = 2  # The model was given a stranger's document, such as a web page from its knowledge.
    EXPOSED = 3  # Web text arrived while this message was being answered.


class Effect(Enum):
    READS = auto()
    READS_WEB = auto()
    ASKS_AGENT = auto()
    CHANGES_FILES = auto()
    CALLS_OUT = auto()


class Verdict(Enum):
    RUN = auto()
    HOLD = auto()
    OFF = auto()


@dataclass(slots=True)
class Gate:
    """Tracks exposure to web text while one message is answered. Exposure only ever rises."""

    exposure: Exposure = Exposure.CLEAN
    hosts: dict[str, None] = field(default_factory=dict)

    def saw(self, exposure: Exposure, hosts: Iterable[str] = ()) -> None:
        self.exposure = max(self.exposure, exposure)
        self.hosts |= dict.fromkeys(filter(None, hosts))

    @property
    def from_web(self) -> bool:
        return self.exposure > Exposure.CLEAN

    def verdict(self, effect: Effect, *, read_only: bool = False) -> Verdict:
        match effect, self.exposure:
            case Effect.CHANGES_FILES, Exposure.DOCUMENT | Exposure.EXPOSED:
                return Verdict.HOLD
            case Effect.CALLS_OUT, Exposure.EXPOSED:
                return Verdict.OFF
            case Effect.CALLS_OUT, Exposure.DERIVED | Exposure.DOCUMENT if not read_only:
                return Verdict.HOLD
        return Verdict.RUN
