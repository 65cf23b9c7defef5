"""Reading labelled data sets in the formats that labelling tools write, and writing our own."""
