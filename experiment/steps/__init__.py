"""The steps that a trial is made of."""
