"""Traces each student's mastery of each skill from their submissions (DKTENN).

`tracing.tracer.Tracer` is the way in. `tracing.course`, `tracing.scale`, `tracing.survey` and
`tracing.profiles` do not import torch.
"""
