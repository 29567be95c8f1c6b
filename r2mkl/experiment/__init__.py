"""From a config to a plan to stored results."""
