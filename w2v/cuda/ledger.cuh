// Keeps each row's load for a round, and finds the one block that is to publish the row.
//
// Loads do not depend on the weights, so they are tallied one round ahead. By the time a tile
// needs to know how hot its rows are, the true totals are there.
#pragma once
#include "plan.cuh"

struct Ledger {
  u64* loads;    // [2][1024][pitch], for even and odd rounds; zero between launches
  int* claimed;  // [blocks][capacity]: the rows that each block is to publish
  int pitch, capacity;
};

// One round's loads.
struct Loads {
  static constexpr u64 CLAIMED = 1ull << 63;
  u64* entries;
  int pitch;

  __device__ Loads(const Ledger& ledger, int round)
      : entries(ledger.loads + (i64)(round % 2) * 1024 * ledger.pitch), pitch(ledger.pitch) {}

  // Transposed, or the most frequent words would all share one cache line.
  __device__ u64* entry(unsigned row) const { return entries + (row % 1024 * pitch + row / 1024); }

  __device__ static float in_pairs(u64 entry) {
    return (entry & ~CLAIMED) * (1.f / (LOAD_UNIT * WHOLE_PAIR));
  }

  // The whole block calls this. The first entries are read before the counts have arrived.
  __device__ void tally(const Plan& plan, const Output* outputs) const {
    const int thread = threadIdx.x;
    const int input_count = plan.input_count, output_count = plan.output_count;
    const Input input = thread < INPUTS ? plan.inputs[thread] : Input{};
    const Output output = thread < PANEL ? outputs[thread] : Output{};
    if (thread < input_count) add(input.row, input.load);
    if (thread < min(output_count, PANEL)) add(output.row, output.load);
    for (int i = PANEL + thread; i < output_count; i += blockDim.x) {
      add(outputs[i].row, outputs[i].load);
    }
  }

  __device__ void add(int row, unsigned load) const {
    if (load) atomicAdd(entry(row), (u64)load);
  }

  // The row's entry, in which CLAIMED is clear only for the first to ask.
  __device__ u64 claim(int row) const { return atomicOr(entry(row), CLAIMED); }

  __device__ u64 read(int row) const { return __ldcg(entry(row)); }
};

// The rows that this block is to publish: its hot ones, then those that it was first to claim.
struct Claims {
  int* rows;
  int& count;  // in shared memory

  __device__ void add(int row) const { rows[atomicAdd(&count, 1)] = row; }
};
