"""What each run did, as the store records it, and what an operator sees of that."""
