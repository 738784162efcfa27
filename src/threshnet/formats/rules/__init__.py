"""Files of logical rules."""
