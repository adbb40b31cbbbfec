"""Finds the passage behind each cited sentence, and doubts what its sources do not seem to say."""

from conversations.engine.claims.check import Claim, Evidence, check_claims
from conversations.engine.claims.doubts import Verdict, judge
from conversations.engine.claims.fragment import text_fragment

__all__ = ["Claim", "Evidence", "Verdict", "check_claims", "judge", "text_fragment"]
