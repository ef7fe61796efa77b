"""Around stages 3 and 4: EM for the spelling habits of a corpus and of each author."""
