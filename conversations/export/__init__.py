"""A conversation or a reply in a form that leaves Citewell. Each form keeps the doubts."""
