"""The `asp` dialect: clingo's language, with probabilities and questions."""
