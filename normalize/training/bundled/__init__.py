"""Builds the bundled packs from their recipe, redoing only what an edit has made stale."""
