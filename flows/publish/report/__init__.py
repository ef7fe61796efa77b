"""`deroman report`: one page on what a store holds and what was learned from it."""
