"""Individual synthesis: networks that make given transitions, and what those transitions force."""
