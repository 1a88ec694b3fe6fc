"""What each operation computes, in NumPy. The front ends spell these, and execution applies them."""
