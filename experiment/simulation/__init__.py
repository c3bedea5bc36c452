"""A simulated participant, tracker and operator."""
