"""Is an operator's choice among its kernels right on a chip, how sure is that, and which rule is better?"""
