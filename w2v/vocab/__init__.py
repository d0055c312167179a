"""Counts become a vocabulary, a Huffman tree, and the tables for noise and subsampling."""

from w2v.vocab.huffman import HuffmanTree, graft, huffman_tree, rearranged
from w2v.vocab.sampling import keep_thresholds, noise_table
from w2v.vocab.vocabulary import Vocabulary, build_vocabulary, extend_vocabulary, match_vocabulary

__all__ = [
    "HuffmanTree",
    "Vocabulary",
    "build_vocabulary",
    "extend_vocabulary",
    "graft",
    "huffman_tree",
    "keep_thresholds",
    "match_vocabulary",
    "noise_table",
    "rearranged",
]
