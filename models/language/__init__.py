"""P(native) and P(Latin): alphabets, lexicons, word models and word tables."""
