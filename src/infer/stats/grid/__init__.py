"""Many signal points: the answer at each, and what lies between them."""
