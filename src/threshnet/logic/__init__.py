"""Boolean rules, and their translation to and from threshold functions."""
