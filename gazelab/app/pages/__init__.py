"""A blueprint for each tab: its page, and the requests that the page makes."""
