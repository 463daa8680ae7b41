# One line for each part.
