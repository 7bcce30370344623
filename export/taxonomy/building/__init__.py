"""AutoTaxonomy: from raw reviews to named topics in a hierarchy, with keywords."""
