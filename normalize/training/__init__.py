"""Builds packs: the bundled ones from their recipe, and users' own with the same steps."""
