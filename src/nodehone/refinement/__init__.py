"""One file a refiner: a method that uses the graph to make predictions more accurate."""
