"""Which of a study's images, places, groups and tasks a recording's trials are."""
