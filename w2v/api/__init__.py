"""The classes that users train, with gensim's signatures."""
