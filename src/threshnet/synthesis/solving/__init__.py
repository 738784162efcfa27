"""Linear inequalities in integers: floating point proposes, and exact arithmetic decides."""
