"""From words and texts to vectors."""
