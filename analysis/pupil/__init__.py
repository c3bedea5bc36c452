"""The pupil: cleaned, bridged over blinks and set against its baseline, and the light it got."""
