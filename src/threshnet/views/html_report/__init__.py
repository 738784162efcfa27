"""The HTML report: running its analyses, and laying out its page."""
