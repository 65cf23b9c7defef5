"""Loading and running models of any framework behind one protocol."""
