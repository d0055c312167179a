"""Prints how many nodes have their nearest neighbour in their own community."""

import karateclub
import networkx
import node2vec
import numpy as np


def purity(vectors):
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.mean(np.argsort(vectors @ vectors.T)[:, -2] // 20 == np.arange(80) // 20)


graph = networkx.planted_partition_graph(4, 20, 0.5, 0.01, seed=0)
model = node2vec.Node2Vec(graph, 16, 20, quiet=True, seed=0).fit(window=5, min_count=1)
print(purity(model.wv[[str(node) for node in graph]]))
for kind in (karateclub.DeepWalk, karateclub.Walklets):
    embedder = kind(walk_length=20, dimensions=16, epochs=5, workers=1)
    embedder.fit(graph.copy())
    print(purity(embedder.get_embedding()))
