"""Text, and nothing else: reading files, sentences, words, passages and ranking. No database, no network."""
