"""The Observer: a site that compares products, shows what changed, and takes corrections."""
