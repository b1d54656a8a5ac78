"""One file a calibrator: a method that makes confidences believable."""
