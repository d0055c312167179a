"""On `sys.path` while gensim is replaced, for other processes to find."""
