"""What leaves a store: a data set, a review sheet and a report."""
