// A query's best candidates, which one warp keeps sorted in shared memory.
#pragma once
#include "warp.cuh"

struct Entry {
  float score;
  int place;  // among the candidates

  // Of equals, the earlier wins. NaN beats nothing, and nor does -inf beat a vacancy, {-inf, -1}.
  __device__ bool beats(Entry other) const {
    return score > other.score || (score == other.score && place < other.place);
  }
};

struct Ranking {
  Entry* entries;
  int topn;

  __device__ bool admits(Entry entry) const { return entry.beats(entries[topn - 1]); }

  // Merges in one entry from each lane that is `entering`. The last entries drop out.
  __device__ void merge(Entry mine, bool entering) const {
    const unsigned entrants = __ballot_sync(ALL_LANES, entering);
    if (!entrants) return;
    int rank = entering ? entries_ahead(mine) : topn + 32;
    for (unsigned lanes = entrants; lanes; lanes &= lanes - 1) {
      const int source = __ffs(lanes) - 1;
      const Entry other{__shfl_sync(ALL_LANES, mine.score, source),
                        __shfl_sync(ALL_LANES, mine.place, source)};
      rank += other.beats(mine);
    }
    make_room(rank);
    if (rank < topn) entries[rank] = mine;
    __syncwarp();
  }

 private:
  __device__ int entries_ahead(Entry entry) const {
    int low = 0;
    for (int high = topn; low < high;) {
      const int middle = (low + high) / 2;
      if (entry.beats(entries[middle])) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  // Leaves each lane's `rank` free. From the end, 32 entries at a time move back by the number of
  // such ranks before them.
  __device__ void make_room(int rank) const {
    for (int first = (topn - 1) / 32 * 32, earlier = 1; earlier; first -= 32) {
      const unsigned freed = warp_sum(unsigned(rank - first) < 32 ? 1u << (rank - first) : 0);
      earlier = __popc(__ballot_sync(ALL_LANES, rank < first));
      const int target = first + lane();
      const Entry moved = target < topn ? entries[target - earlier - rank_in(freed)] : Entry{};
      __syncwarp();
      if (target < topn) entries[target] = moved;
    }
    __syncwarp();
  }
};
