"""A word2vec and doc2vec trainer for CUDA GPUs and CPUs."""
