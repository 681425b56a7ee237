"""The requests that a client can make: method `a.b` is the function `b` of module `a`, listed in its `__all__`."""
