"""Text in, text out: protected spans, language choice, decoding and adaptation."""
