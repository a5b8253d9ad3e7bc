"""Vision-language models, at an endpoint or from the hub, as observers."""
