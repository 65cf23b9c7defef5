"""Other frameworks' detectors, behind our `Model` protocol."""
