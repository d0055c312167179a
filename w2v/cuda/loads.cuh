// Keeps each row's load for a round, and finds the one block that is to publish the row.
//
// Loads do not depend on the weights, so they are tallied one round ahead. By the time a tile
// needs to know how hot its rows are, the true totals are there.
//
// The tally also tells a tile which rows are *solo*: no other tile has them in that round. It
// reads those from the weights themselves, and they need no shadow. In a large vocabulary that is
// most rows, and halves their traffic to device memory.
#pragma once
#include "hot.cuh"
#include "plan.cuh"

struct LoadCounters {
  u64* loads;    // [3][1024][pitch]: tallied, read and cleared in turn; zero between launches
  int* claimed;  // [blocks][2][capacity], for even and odd rounds
  int pitch, capacity;
};

// The rows of a round that this block looks after: its hot ones, then those that it has claimed.
struct Claims {
  int* rows;
  int& count;  // in shared memory

  __device__ Claims(const LoadCounters& counters, int (&counts)[2], int round)
      : rows(counters.claimed + (i64)(2 * blockIdx.x + round % 2) * counters.capacity),
        count(counts[round % 2]) {}

  __device__ void add(int row) const { rows[atomicAdd(&count, 1)] = row; }
  __device__ int at(int index) const { return index < count ? rows[index] : -1; }
};

// One round's entries. Each holds a row's load, and above it the votes for giving it a shadow.
// A tile casts one vote if it could do without, and else two. Whoever casts the second claims it.
// Votes may overflow, which at worst has a shadow written twice.
struct Loads {
  static constexpr u64 VOTE = 1ull << 48;
  u64* entries;
  int pitch;

  __device__ Loads(const LoadCounters& counters, int round)
      : entries(counters.loads + (i64)(round % 3) * 1024 * counters.pitch), pitch(counters.pitch) {}

  // Transposed, or the most frequent words would all share one cache line.
  __device__ u64* entry(unsigned row) const { return entries + (row % 1024 * pitch + row / 1024); }

  __device__ u64 read(int row) const { return __ldcg(entry(row)); }
  __device__ void clear(int row) const { *entry(row) = 0; }

  __device__ static bool is_solo(u64 entry, unsigned own_load) { return entry == VOTE + own_load; }
  __device__ static float in_pairs(u64 entry, const Pairing& pairing) {
    return entry % VOTE * (1.f / LOAD_UNIT) * pairing.in_pairs;
  }
};

// One tile's addition to an entry, in two halves so that work can go between them.
class Tally {
  int row;
  bool may_be_solo;
  u64 before = 2 * Loads::VOTE;

 public:
  __device__ Tally(const Loads& loads, const HotRows& hot, int row, unsigned load, bool may_be_solo)
      : row(row), may_be_solo(may_be_solo) {
    if (!load) return;
    if (hot.index_of(row) >= 0) {
      atomicAdd(loads.entry(row), 2 * Loads::VOTE + load);
    } else {
      before = atomicAdd(loads.entry(row), (2 - may_be_solo) * Loads::VOTE + load);
    }
  }

  __device__ void finish(const Claims& claims) const {
    if (before ? before / Loads::VOTE == 1 : !may_be_solo) claims.add(row);
  }
};
