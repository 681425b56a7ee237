"""The part of Mooring that runs on a host, beside the data. Python 3.8, standard library only."""
