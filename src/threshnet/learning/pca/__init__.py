"""Oja's rule as a streaming principal component analysis."""
