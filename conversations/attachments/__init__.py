"""Files attached to a conversation: adding, removing and viewing them."""
