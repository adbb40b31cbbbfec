"""Finds the passage behind each cited sentence, and doubts figures and quotations that its sources lack."""
