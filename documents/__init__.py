"""Files to text, Markdown to HTML, sentences, words, passages and ranking. No database, no network."""
