// Keeps each query's best scores while blocks of a matrix product stream past.
//
// A block owns WARPS consecutive queries, and its warps share nothing.
// A warp owns one query: it reads that query's scores once, in order, and holds the query's sorted
// list in shared memory. The list's last score is a threshold that soon almost nothing passes, so
// the kernel runs at the speed of the read.
//
// A score must be strictly greater to pass another. So equals stay in the order of their
// candidates, and NaN never enters.
//
// Defines: WARPS.

constexpr int LANES = 32;
constexpr unsigned ALL_LANES = 0xffffffffu;
constexpr int LOADS = 16;  // a lane's reads in flight, to hide the latency of memory

struct Entry {
  float score;
  int candidate;
};

// Puts `entry` into the sorted list and drops the last one. The lanes take 32 places at a time
// from the end; each place that the entry beats gets its predecessor, or the entry itself.
__device__ void insert(Entry* list, int topn, Entry entry, int lane) {
  for (int last = topn - 1; last >= 0; last -= LANES) {
    const int place = last - lane;
    const bool beaten = place >= 0 && entry.score > list[place].score;
    Entry incoming = entry;
    if (beaten && place > 0 && entry.score > list[place - 1].score) incoming = list[place - 1];
    __syncwarp();
    if (beaten) list[place] = incoming;
    __syncwarp();
    if (!__all_sync(ALL_LANES, beaten)) return;
  }
}

// Offers the list one score from each lane, lane 0 first. Its candidate is `first` + the lane.
__device__ void offer(Entry* list, int topn, float score, int first, int lane) {
  unsigned waiting = __ballot_sync(ALL_LANES, score > list[topn - 1].score);
  while (waiting) {
    const int source = __ffs(waiting) - 1;
    insert(list, topn, Entry{__shfl_sync(ALL_LANES, score, source), first + source}, lane);
    waiting &= waiting - 1;
    waiting &= __ballot_sync(ALL_LANES, score > list[topn - 1].score);
  }
}

__device__ bool is_barred(const int* barred, int count, int candidate) {
  for (int i = 0; i < count; i++) {
    if (barred[i] == candidate) return true;
  }
  return false;
}

// Launch with WARPS × 32 threads and WARPS × topn × 8 bytes of shared memory.
extern "C" __global__ void __launch_bounds__(WARPS* LANES) merge_top_scores(
    const float* __restrict__ scores,  // (queries, columns); column 0 is candidate `first`
    const int* __restrict__ barred,    // (queries, barred_count): candidates to pass over
    float* best_scores,                // (queries, topn), best first; -inf before the first launch
    int* best_candidates,              // (queries, topn)
    int queries, int columns, int first, int barred_count, int topn) {
  extern __shared__ Entry lists[];
  const float nothing = __int_as_float(0xff800000);  // -inf
  const int lane = threadIdx.x % LANES;
  const int warp = threadIdx.x / LANES;
  const long long query = (long long)blockIdx.x * WARPS + warp;
  if (query >= queries) return;

  scores += query * columns;
  barred += query * barred_count;
  best_scores += query * topn;
  best_candidates += query * topn;
  Entry* list = lists + warp * topn;
  for (int place = lane; place < topn; place += LANES) {
    list[place] = Entry{best_scores[place], best_candidates[place]};
  }
  __syncwarp();

  for (int start = 0; start < columns; start += LOADS * LANES) {
    float held[LOADS];
    float highest = nothing;
#pragma unroll
    for (int i = 0; i < LOADS; i++) {
      const int column = start + i * LANES + lane;
      held[i] = column < columns ? scores[column] : nothing;
    }
#pragma unroll
    for (int i = 0; i < LOADS; i++) highest = fmaxf(highest, held[i]);
    if (!__any_sync(ALL_LANES, highest > list[topn - 1].score)) continue;

#pragma unroll
    for (int i = 0; i < LOADS; i++) {
      const int candidate = first + start + i * LANES;
      const bool enters =
          held[i] > list[topn - 1].score && !is_barred(barred, barred_count, candidate + lane);
      offer(list, topn, enters ? held[i] : nothing, candidate, lane);
    }
  }

  for (int place = lane; place < topn; place += LANES) {
    best_scores[place] = list[place].score;
    best_candidates[place] = list[place].candidate;
  }
}
