"""A log of events becomes sessions."""
