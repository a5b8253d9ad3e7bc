"""Loading any model, giving it clicks, and measuring it."""
