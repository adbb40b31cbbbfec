"""What each kind of step asks of the reply engine."""
