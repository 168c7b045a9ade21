"""The names that exist only so that PyTorch code runs. Nothing here is needed to read the core.

more names for what we have   aliases, keywords, methods, in_place, dtypes, and arrays for `.data`
torch.autograd                derivatives, function, functional
settings with one choice      devices, settings, amp
errors for what we lack       missing and missing_arguments, from the lists in names and advice
"""
