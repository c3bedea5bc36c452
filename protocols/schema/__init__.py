"""Every setting of a protocol, as frozen values."""
