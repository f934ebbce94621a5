"""Functions of arrays behind the Laplacian learners. They know no names and no time stamps."""
