"""Logs to conversations. Each provider has a file of converters, and nothing outside this folder knows one.

A converter gives `None` for what is not in its provider's shape, and raises `Unreadable` if a source is hidden.
"""
