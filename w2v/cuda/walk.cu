// Makes a chunk's random walks: DeepWalk's, and node2vec's by rejection. A thread owns one walk,
// and blockIdx.y is its segment.
#include "random.cuh"

// The first place from `low` whose value is at least `sought`, or else `high`.
__device__ i64 first_at_least(const unsigned* values, i64 low, i64 high, unsigned sought) {
  while (low < high) {
    const i64 middle = (low + high) / 2;
    if (__ldg(values + middle) < sought) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

struct Arcs {
  i64 first, stop;
};

struct Graph {
  const i64* offsets;
  const unsigned *targets, *thresholds;
  const unsigned* starts;
  unsigned start_count, padding;
  bool is_weighted;

  __device__ Arcs arcs_of(unsigned node) const {
    return {__ldg(offsets + node), __ldg(offsets + node + 1)};
  }

  // Each pass over the start nodes begins somewhere else, or rounds would meet them in step.
  __device__ unsigned start_of(i64 walk) const {
    return starts[(walk + (substream(0, walk / start_count) >> 32)) % start_count];
  }

  __device__ unsigned draw_from(Arcs arcs, Stream& stream) const {
    return __ldg(targets +
                 (is_weighted ? first_at_least(thresholds, arcs.first, arcs.stop - 1, stream.draw())
                              : arcs.first + stream.below(arcs.stop - arcs.first)));
  }

  __device__ bool lead_to(Arcs arcs, unsigned node) const {
    const i64 arc = first_at_least(targets, arcs.first, arcs.stop, node);
    return arc < arcs.stop && __ldg(targets + arc) == node;
  }
};

struct WalkRule {
  int length;
  unsigned back, near, far;
};

// `bounds` has each segment's first walk and its number of walks, and where they go in `tokens`.
extern "C" __global__ void walk(Graph graph, WalkRule rule, u64 key, const i64 (*bounds)[3],
                                unsigned* tokens) {
  const int place = blockIdx.x * blockDim.x + threadIdx.x;
  const auto [first, count, destination] = bounds[blockIdx.y];
  if (place >= count) return;
  unsigned* out = tokens + destination + (i64)place * rule.length;
  const bool is_biased = rule.back != rule.near || rule.near != rule.far;

  Stream stream(key, first + place);
  unsigned node = graph.start_of(first + place), previous = graph.padding;
  Arcs earlier = {};
  out[0] = node | SENTENCE_START;
  auto is_kept = [&](unsigned next, unsigned draw) {
    if (next == previous) return draw <= rule.back;
    if ((draw <= rule.near) == (draw <= rule.far)) return draw <= rule.near;  // no need to look
    return draw <= (graph.lead_to(earlier, next) ? rule.near : rule.far);
  };

  int step = 1;
  for (; step < rule.length; step++) {
    const Arcs arcs = graph.arcs_of(node);
    if (arcs.first == arcs.stop) break;
    const bool has_choice = is_biased && step > 1 && arcs.stop - arcs.first > 1;
    unsigned next = graph.draw_from(arcs, stream);
    while (has_choice && !is_kept(next, stream.draw())) next = graph.draw_from(arcs, stream);
    previous = node, earlier = arcs;
    out[step] = node = next;
  }
  for (; step < rule.length; step++) out[step] = graph.padding;
}
