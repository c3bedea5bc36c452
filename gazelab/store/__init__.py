"""How gazelab changes a study's folder: all at once, and never at the cost of the user's files."""
