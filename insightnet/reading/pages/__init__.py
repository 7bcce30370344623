"""Reviews from web pages (Opinion Observer, section 3.5), with no rules for single sites."""
