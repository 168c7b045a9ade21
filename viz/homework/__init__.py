"""Marking a worksheet, whether it is a table or a figure.

Reading order: sheet says what is asked; written_numbers and submissions read what was handed in;
working redoes a step from the student's own numbers, and slips redoes it wrongly; marking and
grades reach the verdict and put it into words; worksheet is what users call.
"""
