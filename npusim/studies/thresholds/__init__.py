"""The threshold study: is an operator's choice between two kernels right on a chip, and how sure is that?"""
