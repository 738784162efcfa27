"""Networks that make given transitions (individual synthesis), and what the transitions force."""
