"""Writers whom a pack explains badly get an emission model, and a search, of their own."""
