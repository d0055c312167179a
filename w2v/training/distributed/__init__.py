"""All that knows of ranks. Each trains a replica on its part of the corpus, and they merge."""
