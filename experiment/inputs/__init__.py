"""What the participant and the operator press and type."""
