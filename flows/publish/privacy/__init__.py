"""What keeps the people in a store out of whatever is published."""
