"""Keeps what a function takes from its closure, its globals and its objects from going stale."""
