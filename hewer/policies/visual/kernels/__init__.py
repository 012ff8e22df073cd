"""Compiled layers for a policy on the CPU, forwards and backwards.

They work on one frame at a time, which stays in the cache, and skip the sums that a ReLU has made zero. A frame's
result is the same to the last bit whatever other frames are in the batch.
"""
