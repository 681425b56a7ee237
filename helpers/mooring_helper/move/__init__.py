"""Moving a thread to another store. The client relays; the source's entry in its ledger holds the verdict.

source:       leaving -> departed -> trashed         or, before the commit, -> undone
destination:  arriving -> staged -> publishing -> restored    or, with no commit, -> undone

`departed` and `staged` wait for word from the other side. Any call settles the other states once their locks are free.
"""
