"""What is known about a language: priors, emission and language models, and the packs."""
