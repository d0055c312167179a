"""The files that w2v reads and writes: models, vectors in other tools' formats, evaluation sets."""
