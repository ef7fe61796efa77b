"""From raw posts to normalized rows."""
