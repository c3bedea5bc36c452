"""Reading and editing YAML files as people type them."""
