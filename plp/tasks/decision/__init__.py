"""The strategy of greatest expected utility."""
