"""One participant's session, from consent to debrief."""
