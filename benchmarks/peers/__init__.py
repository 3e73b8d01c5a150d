"""Other people's models, run beside Upsolve's on the same splits.

A tracing peer takes a `Split` and gives the chance that each test submission is accepted.
"""
