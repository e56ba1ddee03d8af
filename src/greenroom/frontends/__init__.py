"""Ways to reach a character. They translate, and hold no rules."""
