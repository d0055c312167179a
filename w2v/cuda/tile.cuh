// Trains one tile as small matrix products. A block owns the tile.
//
//   X  the distinct input rows          B  the band: each input's weight in each window
//   H  the hidden vectors: X itself for skip-gram, the means Bᵀ X for CBOW
//
// The output rows W pass through in panels, so there may be any number of them:
//
//   G = logistic(W Hᵀ)     a warp owns 16 outputs
//   W += G H,  E += Gᵀ W   a warp owns 32 columns, from here on
//
// and at the end X += E for skip-gram, X += B E for CBOW. Negative sampling and the Huffman tree
// differ only in their plans.
#pragma once
#include "apply.cuh"
#include "grid.cuh"
#include "ledger.cuh"
#include "logistic.cuh"
#include "mma.cuh"

constexpr bool ONE_PANEL = !HS && TILE + SHARED <= PANEL;  // frees E's registers for longer
constexpr int WARPS = STRIDE > 128 ? (STRIDE + 31) / 32 : 4;
constexpr int THREADS = 32 * WARPS;
constexpr int HIDDEN = CBOW ? TILE : INPUTS;
static_assert(INPUTS <= THREADS, "a thread looks after one input");

// SGD adds its damped steps straight to the weights. Other rules need the round's sum first.
constexpr bool DIRECT = RULE == SGD;

// Where a gradient goes, and what it is multiplied by: 0 for padding and locked rows.
struct __align__(8) Destination {
  int row;
  float scale;
};

struct Workspace {
  Matrix<INPUTS, STRIDE> inputs;
  Matrix<CBOW ? TILE : 1, STRIDE> means;  // CBOW: H, and later E
  Matrix<PANEL, STRIDE> outputs;
  Matrix<PANEL, HIDDEN> steps;
  Matrix<INPUTS, TILE> band;
  Destination input_rows[INPUTS], output_rows[PANEL];
  uint2 labels[PANEL];  // (ones, zeros)
  float shares[TILE];

  __device__ const auto& hidden() const {
    if constexpr (CBOW) return means;
    else return inputs;
  }
};

__device__ inline void atomic_add(float* at, float4 four) {
#if __CUDA_ARCH__ >= 900
  asm volatile("red.global.add.v4.f32 [%0], {%1,%2,%3,%4};" ::"l"(at), "f"(four.x), "f"(four.y),
               "f"(four.z), "f"(four.w));
#else
  atomicAdd(at, four.x), atomicAdd(at + 1, four.y), atomicAdd(at + 2, four.z), atomicAdd(at + 3, four.w);
#endif
}

struct TileTrainer {
  Workspace& space;
  const Model& model;
  const half* shadow;
  const Loads loads;
  const Claims claims;
  const float alpha;
  const GridRounder rounder;

  int input_count, output_count, hidden_count;
  Input my_input;  // each of the first threads looks after one input and one output of the panel
  Output my_output;
  u64 input_entry, output_entry;  // theirs in the ledger
  Sums errors[HIDDEN / 16][2];    // this warp's columns of E
  float loss = 0;

  // Step 1, which does not depend on the round before.
  __device__ void read_plan(const Plan& plan, const Output* outputs) {
    const int thread = threadIdx.x;
    input_count = plan.input_count, output_count = plan.output_count;
    hidden_count = CBOW ? TILE : input_count;
    if (thread < INPUTS) my_input = plan.inputs[thread];
    if (thread < PANEL) my_output = outputs[thread];
    if (CBOW && thread < TILE) space.shares[thread] = plan.shares[thread];
    space.band.start_copy<THREADS>(input_count, [&](int i) { return plan.band[i]; });
    if (thread >= input_count) my_input = {};
    if (thread < INPUTS) space.input_rows[thread].row = my_input.row;
    list_my_output(output_count);
  }

  // Step 2, after a barrier. Nothing here waits for memory.
  __device__ void start_fetching() {
    fetch(space.inputs, space.input_rows, input_count);
    fetch(space.outputs, space.output_rows, min(output_count, PANEL));
    input_entry = my_input.load ? loads.claim(my_input.row) : 0;
    output_entry = my_output.load ? loads.claim(my_output.row) : 0;
  }

  // Step 3.
  __device__ void train(const Output* outputs) {
    for (int left = output_count;; left -= PANEL) {
      const int count = min(left, PANEL);
      const bool first = left == output_count, last = ONE_PANEL || left <= PANEL;
      if (!last && threadIdx.x < PANEL) my_output = (outputs += PANEL)[threadIdx.x];
      finish_copies();
      if (CBOW && first) average_inputs();
      score(count);
      if (first && threadIdx.x < INPUTS) set_scale(space.input_rows[threadIdx.x], input_entry);
      if (threadIdx.x < PANEL) set_scale(space.output_rows[threadIdx.x], output_entry);
      __syncthreads();
      update_outputs(count);
      gather_errors(count);
      if (last) break;
      __syncthreads();
      list_my_output(left - PANEL);
      __syncthreads();
      fetch(space.outputs, space.output_rows, min(left - PANEL, PANEL));
      output_entry = my_output.load ? loads.claim(my_output.row) : 0;
    }
    update_inputs();
    __syncthreads();
  }

  __device__ void list_my_output(int count) {
    if (int(threadIdx.x) >= min(count, PANEL)) my_output = {};
    if (threadIdx.x >= PANEL) return;
    space.output_rows[threadIdx.x].row = my_output.row;
    space.labels[threadIdx.x] = {my_output.ones, my_output.zeros};
  }

  template <int ROWS>
  __device__ void fetch(Matrix<ROWS, STRIDE>& matrix, const Destination* rows, int count) {
    matrix.template start_copy<THREADS>(count, [&](int i) { return shadow + (u64)(unsigned)rows[i].row * STRIDE; });
  }

  __device__ void set_scale(Destination& to, u64 entry) const {
    const float load = Loads::in_pairs(entry);
    to.scale = !entry ? 0 : DIRECT ? alpha * damping(model, to.row, load, alpha) : sum_scale(load);
    if (entry && !(entry & Loads::CLAIMED)) claims.add(to.row);
  }

  // Calls visit(0 or 1, first column) for the two blocks of columns that this warp owns.
  template <typename Visit>
  __device__ static void for_my_columns(Visit visit) {
#pragma unroll
    for (int side = 0; side < 2; side++) {
      int column = 32 * warp() + 16 * side;
      if (STRIDE == 32 * WARPS || column < STRIDE) visit(side, column);
    }
  }

  // Calls visit(first row) for each block of `count` rows. Unrolled, so that arrays of blocks
  // stay in registers.
  template <int MOST, typename Visit>
  __device__ static void for_blocks(int count, Visit visit) {
#pragma unroll
    for (int row = 0; row < MOST; row += 16) {
      if (row < count) visit(row);
    }
  }

  // H = Bᵀ X
  __device__ void average_inputs() {
    for_blocks<TILE>(TILE, [&](int window) {
      Sums sums[2];
      for_blocks<INPUTS>(input_count, [&](int input) {
        Left band = space.band.left_t(input, window);
        for_my_columns([&](int side, int column) {
          sums[side].add_product(band, space.inputs.right(input, column));
        });
      });
      for_my_columns([&](int side, int column) {
        space.means.store(window, column, sums[side], MEAN ? space.shares : nullptr);
      });
    });
    __syncthreads();
  }

  // How often each of 16 outputs meets each of 16 hidden vectors, given the windows in which the
  // outputs have some label. For skip-gram that is itself a product: windows × Bᵀ.
  __device__ Sums meetings(unsigned upper, unsigned lower, int hidden) const {
    Sums sums;
#pragma unroll
    for (int half_tile = 0; half_tile < 2; half_tile++) {
      if constexpr (CBOW) {
        int window = hidden + block_column(half_tile);
        sums.pairs[half_tile][0] = {float(upper >> window & 1), float(upper >> window >> 1 & 1)};
        sums.pairs[half_tile][1] = {float(lower >> window & 1), float(lower >> window >> 1 & 1)};
      } else {
        int window = 16 * half_tile;
        sums.add_product(Left::from_bits(upper >> window, lower >> window), space.band.right_t(hidden, window));
      }
    }
    return sums;
  }

  // G = logistic(W Hᵀ). Where there are more than four warps, teams of four share out H.
  __device__ void score(int count) {
    constexpr int TEAM = PANEL / 16, TEAMS = WARPS / TEAM;
    const int output = warp() % TEAM * 16, team = warp() / TEAM;
    if (output >= count || team >= TEAMS) return;
    const uint2 upper = space.labels[output + block_row(0)], lower = space.labels[output + block_row(1)];

    for (int hidden = 16 * team; hidden < hidden_count; hidden += 16 * TEAMS) {
      Sums scores;
#pragma unroll 8
      for (int column = 0; column < STRIDE; column += 16) {
        scores.add_product(space.outputs.left(output, column), space.hidden().right_t(hidden, column));
      }
      const Sums ones = meetings(upper.x, lower.x, hidden), zeros = meetings(upper.y, lower.y, hidden);
#pragma unroll
      for (int i = 0; i < 4; i++) {
        const int row = space.output_rows[output + block_row(i % 2)].row;
        const bool is_node = HS && (!NEGATIVE || row >= model.layout.first_node);
        // Each shared negative stands for NEGATIVE / SHARED of a window's own.
        const float zero_weight = (is_node ? 1.f : float(NEGATIVE) / max(SHARED, 1)) / WHOLE_PAIR;
        auto step = [&](float score, float one_count, float zero_count) {
          Logistic result = logistic(score, one_count * (1.f / WHOLE_PAIR), zero_count * zero_weight, is_node);
          loss += result.loss;
          return result.step;
        };
        float2& pair = scores.pairs[i / 2][i % 2];
        const float2 one_counts = ones.pairs[i / 2][i % 2], zero_counts = zeros.pairs[i / 2][i % 2];
        pair = {step(pair.x, one_counts.x, zero_counts.x), step(pair.y, one_counts.y, zero_counts.y)};
      }
      space.steps.store(output, hidden, scores);
    }
  }

  // Adds this warp's columns of 16 gradients to their rows.
  __device__ void scatter(const Sums (&sums)[2], const Destination* rows) const {
#pragma unroll
    for (int lower = 0; lower < 2; lower++) {
      const Destination to = rows[block_row(lower)];
      float* row = (DIRECT ? model.weights : model.sums) + (u64)(unsigned)to.row * STRIDE;
      for_my_columns([&](int side, int column) {
        const float2 low = sums[side].pairs[0][lower], high = sums[side].pairs[1][lower];
        column += 4 * (lane() % 4);  // see shadow.cuh
        if (to.scale == 0 || (DIM < STRIDE && column >= DIM)) return;
        atomic_add(row + column, {rounder.product(to.scale, low.x), rounder.product(to.scale, low.y),
                                  rounder.product(to.scale, high.x), rounder.product(to.scale, high.y)});
      });
    }
  }

  // rows += left × right, for `count` rows. `right` has `depth` rows.
  template <int ROWS, int DEPTH, typename Rows>
  __device__ void scatter_product(const Matrix<ROWS, DEPTH>& left, const Rows& right, int depth,
                                  const Destination* rows, int count) const {
    Right factors[DEPTH / 16][2];
    for_blocks<DEPTH>(depth, [&](int k) {
      for_my_columns([&](int side, int column) { factors[k / 16][side] = right.right(k, column); });
    });
    for (int row = 0; row < count; row += 16) {
      Sums sums[2];
      for_blocks<DEPTH>(depth, [&](int k) {
        Left block = left.left(row, k);
        for_my_columns([&](int side, int) { sums[side].add_product(block, factors[k / 16][side]); });
      });
      scatter(sums, rows + row);
    }
  }

  // W += G H
  __device__ void update_outputs(int count) const {
    scatter_product(space.steps, space.hidden(), hidden_count, space.output_rows, count);
  }

  // E += Gᵀ W
  __device__ void gather_errors(int count) {
    for (int output = 0; output < count; output += 16) {
      Right rows[2];
      for_my_columns([&](int side, int column) { rows[side] = space.outputs.right(output, column); });
      for_blocks<HIDDEN>(hidden_count, [&](int hidden) {
        Left steps = space.steps.left_t(output, hidden);
        for_my_columns([&](int side, int) { errors[hidden / 16][side].add_product(steps, rows[side]); });
      });
    }
  }

  // X += E, or B E. Every input gets a window's whole error, or an equal share if H is a sum.
  __device__ void update_inputs() {
    if constexpr (CBOW) {
      __syncwarp();  // only this warp still reads these columns of H
      for_blocks<TILE>(TILE, [&](int window) {
        for_my_columns([&](int side, int column) {
          space.means.store(window, column, errors[window / 16][side], MEAN ? nullptr : space.shares);
        });
      });
      __syncwarp();
      scatter_product(space.band, space.means, TILE, space.input_rows, input_count);
    } else {
      for_blocks<INPUTS>(input_count, [&](int input) { scatter(errors[input / 16], space.input_rows + input); });
    }
  }
};
