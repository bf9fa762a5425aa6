"""Plugins that put runnable examples in documentation sites."""
