"""Searches for hidden nodes: how many are needed, and which values they take."""
