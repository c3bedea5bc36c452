"""A study's trials and eye movements, prepared once for every analysis."""
