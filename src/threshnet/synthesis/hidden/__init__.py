"""Searches for hidden neurons: how many, and with which values."""
