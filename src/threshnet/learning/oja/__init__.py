"""The theory of Oja's rule with crosstalk: its mean field and its equilibria."""
