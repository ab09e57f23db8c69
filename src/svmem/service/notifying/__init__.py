"""Telling someone of an event, by a stream's rules."""
