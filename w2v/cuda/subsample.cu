// Drops unknown words, thins out frequent ones, and packs the rest in order.
//
// A block owns one segment of the corpus, and each of its 32 warps owns one slice of that.
// `count_kept` sizes the slices' output; `pack_kept` makes the same draws again and writes it.
#include "random.cuh"

struct Segment {
  i64 source;    // where its tokens lie in `tokens`
  i64 position;  // where they lie in the corpus
  i64 length;
  i64 sentence;  // the number of its first
};

struct Sampler {
  const unsigned* tokens;
  const Segment* segments;
  const int* words;  // for each token id, or -1
  const unsigned* keep;
  u64 key;
};

// Calls visit(word, kept lanes, lanes that begin a new sentence) for 32 tokens at a time.
template <typename Visit>
__device__ void scan_slice(const Sampler& sampler, Visit visit) {
  constexpr int AHEAD = 4;  // independent chains of token -> word -> threshold loads
  const Segment segment = sampler.segments[blockIdx.x];
  const int length = round_up((segment.length + SLICES - 1) / SLICES, 32 * AHEAD);
  const int stop = min((int)segment.length, (warp() + 1) * length);
  for (int first = warp() * length; first < stop; first += 32 * AHEAD) {
    unsigned tokens[AHEAD], thresholds[AHEAD];
    int words[AHEAD];
#pragma unroll
    for (int i = 0; i < AHEAD; i++) {
      int index = first + 32 * i + lane();
      tokens[i] = index < stop ? __ldg(sampler.tokens + segment.source + index) : 0;
      words[i] = index < stop ? __ldg(sampler.words + (tokens[i] & ~unsigned(SENTENCE_START))) : -1;
      thresholds[i] = __ldg(sampler.keep + max(words[i], 0));
    }
#pragma unroll
    for (int i = 0; i < AHEAD; i++) {
      int index = first + 32 * i + lane();
      unsigned draw = Stream(sampler.key, segment.position + index).draw();
      visit(words[i], __ballot_sync(ALL_LANES, words[i] >= 0 && draw <= thresholds[i]),
            __ballot_sync(ALL_LANES, index > 0 && tokens[i] >= unsigned(SENTENCE_START)));
    }
  }
}

// slice_sizes: (tokens kept, sentences begun). segment_sizes: tokens kept, and zero on entry.
extern "C" __global__ void __launch_bounds__(32 * SLICES)
    count_kept(Sampler sampler, int2* slice_sizes, int* segment_sizes) {
  int2 size = {0, 0};
  scan_slice(sampler, [&](int, unsigned kept, unsigned starts) {
    size.x += __popc(kept);
    size.y += __popc(starts);
  });
  if (lane() == 0) {
    slice_sizes[warp_in_grid()] = size;
    atomicAdd(segment_sizes + blockIdx.x, size.x);
  }
}

extern "C" __global__ void __launch_bounds__(32 * SLICES)
    pack_kept(Sampler sampler, const int2* slice_sizes, const int* segment_sizes, int* words,
              unsigned* sentences) {
  int2 before = lane() < warp() ? slice_sizes[blockIdx.x * SLICES + lane()] : int2{0, 0};
  for (int other = lane(); other < blockIdx.x; other += 32) before.x += segment_sizes[other];
  int packed = warp_sum(before.x);
  unsigned sentence = sampler.segments[blockIdx.x].sentence + warp_sum(before.y);

  scan_slice(sampler, [&](int word, unsigned kept, unsigned starts) {
    if (kept >> lane() & 1) {
      words[packed + rank_in(kept)] = word;
      sentences[packed + rank_in(kept)] = sentence + rank_in(starts) + (starts >> lane() & 1);
    }
    packed += __popc(kept);
    sentence += __popc(starts);
  });
}
