"""P(typed | native): the emission model, its priors, and the tagger."""
