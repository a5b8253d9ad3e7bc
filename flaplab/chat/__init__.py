"""Vision-language models that are asked in words: their settings, and what their replies mean."""
