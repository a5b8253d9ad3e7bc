"""What routes are built with: pages, errors, forms and limits."""
