"""The safety core: leases, the records of runs, when a run is gone, and parked prompts."""
