"""An organization's own model: which server gets its calls, changing that, and telling its members."""
