"""Finds the passage behind each cited sentence, and flags figures and quotations that its sources lack."""
