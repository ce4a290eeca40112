"""Answer each query on its own part of the program, by proving which goals are independent or exclusive."""
