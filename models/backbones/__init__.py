"""The pretrained networks that turn pixels into features, and how they are adapted."""
