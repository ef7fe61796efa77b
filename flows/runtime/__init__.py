"""What every flow needs to run its tasks on a cluster."""
