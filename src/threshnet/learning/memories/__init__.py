"""Networks that store patterns: learning rules, recall and capacity."""
