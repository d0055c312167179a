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
// differ only in their plans. Gradients are computed transposed: see shadow.cuh.
#pragma once
#include "grid.cuh"
#include "hot.cuh"
#include "ledger.cuh"
#include "logistic.cuh"
#include "workspace.cuh"

// This warp's 32 columns of 16 rows, transposed: two blocks, one above the other.
template <typename Block>
struct Strip {
  Block halves[2];

  template <typename Values>
  __device__ static Strip of(const Values& matrix, int row) {
    return {matrix.left_t(row, 32 * warp()), matrix.left_t(row, 32 * warp() + 16)};
  }

  __device__ void add_product(const Strip<Left>& left, const Right& right) {
    halves[0].add_product(left.halves[0], right);
    halves[1].add_product(left.halves[1], right);
  }
};

// Calls visit(first row) for each block of `count` rows. Unrolled, so that arrays of blocks stay
// in registers.
template <int MOST, typename Visit>
__device__ void for_blocks(int count, Visit visit) {
#pragma unroll
  for (int row = 0; row < MOST; row += 16) {
    if (row < count) visit(row);
  }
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
  Input my_input;  // each of the first threads looks after one input, and one output of a panel
  Output my_output;
  u64 input_entry, output_entry;    // theirs in the ledger
  Strip<Sums> errors[HIDDEN / 16];  // Eᵀ
  float loss = 0;                   // × WHOLE_PAIR

  // Step 1, which does not depend on the round before.
  __device__ void read_plan(const Plan& plan, const Output* outputs) {
    const int thread = threadIdx.x;
    input_count = plan.input_count, output_count = plan.output_count;
    hidden_count = CBOW ? TILE : input_count;
    if (thread < INPUTS) my_input = plan.inputs[thread];
    if (thread < PANEL) my_output = outputs[thread];
    if (CBOW && thread < TILE) space.shares[thread] = plan.shares[thread];
    space.band.start_gather<THREADS>(plan.band[0], [&](int i) { return i < input_count ? i : -1; });
    if (thread >= input_count) my_input = {-1};
    if (thread < INPUTS) space.inputs.ids[thread] = my_input.row;
    list_my_output(space.panels[0], output_count);
  }

  // Step 2, after a barrier. Nothing here waits for memory.
  __device__ void start_fetching() {
    input_entry = fetch(space.inputs, my_input.row, my_input.load);
    output_entry = fetch(space.panels[0], my_output.row, my_output.load);
  }

  // Step 3.
  __device__ void train(const Output* outputs) {
    const int thread = threadIdx.x;
    if (!ONE_PANEL && thread < PANEL && PANEL < output_count) my_output = outputs[PANEL + thread];
    for (int index = 0, left = output_count;; index++, left -= PANEL) {
      Panel& panel = space.panels[ONE_PANEL ? 0 : index % 2];
      Panel& next = space.panels[ONE_PANEL ? 0 : 1 - index % 2];
      const bool last = ONE_PANEL || left <= PANEL;
      const u64 entry = output_entry;
      if (!last) list_my_output(next, left - PANEL);
      finish_copies();
      if (!last) {
        output_entry = fetch(next, my_output.row, my_output.load);
        if (thread < PANEL && 2 * PANEL < left) my_output = outputs[(index + 2) * PANEL + thread];
      }

      if (CBOW && index == 0) average_inputs();
      score(panel, left);
      if (index == 0) set_my_destination(space.inputs, input_entry);
      set_my_destination(panel, entry);
      __syncthreads();
      if (owns_columns()) {
        update_outputs(panel, left);
        gather_errors(panel, left);
        if (last) update_inputs();
      }
      __syncthreads();
      if (last) return;
    }
  }

  __device__ static bool owns_columns() { return STRIDE >= 128 || 32 * warp() < STRIDE; }

  __device__ void list_my_output(Panel& panel, int count) {
    if (int(threadIdx.x) >= min(count, PANEL)) my_output = {-1};
    if (threadIdx.x >= PANEL) return;
    panel.ids[threadIdx.x] = my_output.row;
    panel.labels[threadIdx.x] = {my_output.ones, my_output.zeros};
  }

  // Starts copying the rows from the shadow, and asks for the ledger's entry for this thread's.
  template <int COUNT>
  __device__ u64 fetch(Rows<COUNT>& rows, int my_row, unsigned my_load) const {
    rows.values.template start_gather<THREADS>(shadow, [&](int i) { return rows.ids[i]; });
    if (!my_load) return 0;
    return HotRows{model.layout}.index_of(my_row) < 0 ? loads.claim(my_row) : loads.read(my_row);
  }

  template <int COUNT>
  __device__ void set_my_destination(Rows<COUNT>& rows, u64 entry) const {
    if (threadIdx.x >= COUNT) return;
    const int row = rows.ids[threadIdx.x];
    const float load = Loads::in_pairs(entry);
    const float scale = DIRECT ? alpha * damping(model, row, load, alpha) : sum_scale(load);
    const HotRows hot{model.layout};
    const int index = hot.index_of(row);
    rows.destinations[threadIdx.x] = {
        index < 0 ? row : hot.spare_row(index, blockIdx.x % hot.COPIES),
        entry ? scale * (1.f / WHOLE_PAIR) : 0};
    if (entry && index < 0 && !(entry & Loads::CLAIMED)) claims.add(row);
  }

  // H = Bᵀ X
  __device__ void average_inputs() {
    if (owns_columns()) {
      Sums sums[2][2];
      for_blocks<INPUTS>(input_count, [&](int input) {
        const Left band[] = {space.band.left_t(input, 0), space.band.left_t(input, 16)};
        for_blocks<32>(32, [&](int side) {
          const Right rows = space.inputs.values.right(input, 32 * warp() + side);
          sums[0][side / 16].add_product(band[0], rows);
          sums[1][side / 16].add_product(band[1], rows);
        });
      });
#pragma unroll
      for (int i = 0; i < 4; i++) {
        space.means.store(i / 2 * 16, 32 * warp() + i % 2 * 16, sums[i / 2][i % 2],
                          MEAN ? space.shares : nullptr);
      }
    }
    __syncthreads();
  }

  // How often each of 16 outputs meets each of 16 hidden vectors, given the windows in which the
  // outputs have some label. For skip-gram that is itself a product: windows × Bᵀ.
  __device__ Sums meetings(unsigned upper, unsigned lower, int hidden) const {
    Sums sums;
#pragma unroll
    for (int side = 0; side < 2; side++) {
      if constexpr (CBOW) {
        auto bits = [&](unsigned windows) {
          windows >>= hidden + block_column(side);
          return float2{windows & 1 ? 1.f : 0.f, windows & 2 ? 1.f : 0.f};
        };
        sums.pairs[side][0] = bits(upper), sums.pairs[side][1] = bits(lower);
      } else {
        const int window = 16 * side;
        sums.add_product(Left::from_bits(upper >> window, lower >> window),
                         space.band.right_t(hidden, window));
      }
    }
    return sums;
  }

  // G = logistic(W Hᵀ). Where there are more than four warps, teams of four share out H.
  __device__ void score(const Panel& panel, int count) {
    constexpr int TEAM = PANEL / 16, TEAMS = WARPS / TEAM;
    const int output = warp() % TEAM * 16, team = warp() / TEAM;
    if (output >= count || team >= TEAMS) return;
    const uint2 upper = panel.labels[output + block_row(0)];
    const uint2 lower = panel.labels[output + block_row(1)];
    bool is_node[2];
    for (int i = 0; i < 2; i++) {
      is_node[i] = HS && (!NEGATIVE || panel.ids[output + block_row(i)] >= model.layout.first_node);
    }

    for (int hidden = 16 * team; hidden < hidden_count; hidden += 16 * TEAMS) {
      Sums scores;
#pragma unroll
      for (int column = 0; column < STRIDE; column += 16) {
        scores.add_product(panel.values.left(output, column),
                           space.hidden().right_t(hidden, column));
      }
      const Sums ones = meetings(upper.x, lower.x, hidden);
      const Sums zeros = meetings(upper.y, lower.y, hidden);
#pragma unroll
      for (int i = 0; i < 4; i++) {
        // Each shared negative stands for NEGATIVE / SHARED of a window's own.
        const float zero_weight = is_node[i % 2] ? 1.f : float(NEGATIVE) / max(SHARED, 1);
        float2& pair = scores.pairs[i / 2][i % 2];
        const float2 one = ones.pairs[i / 2][i % 2], zero = zeros.pairs[i / 2][i % 2];
        pair = {logistic_step(pair.x, one.x, zero.x * zero_weight, is_node[i % 2], loss),
                logistic_step(pair.y, one.y, zero.y * zero_weight, is_node[i % 2], loss)};
      }
      space.steps.store(output, hidden, scores);
    }
  }

  // Eᵀ += Wᵀ G
  __device__ void gather_errors(const Panel& panel, int count) {
    for_blocks<PANEL>(count, [&](int output) {
      const auto outputs = Strip<Left>::of(panel.values, output);
      for_blocks<HIDDEN>(hidden_count, [&](int hidden) {
        errors[hidden / 16].add_product(outputs, space.steps.right(output, hidden));
      });
    });
  }

  // Wᵀ += Hᵀ Gᵀ
  __device__ void update_outputs(const Panel& panel, int count) const {
    Strip<Left> hiddens[HIDDEN / 16];
    for_blocks<HIDDEN>(hidden_count,
                       [&](int row) { hiddens[row / 16] = Strip<Left>::of(space.hidden(), row); });
    for_blocks<PANEL>(count, [&](int output) {
      Strip<Sums> gradients;
      for_blocks<HIDDEN>(hidden_count, [&](int hidden) {
        gradients.add_product(hiddens[hidden / 16], space.steps.right_t(output, hidden));
      });
      scatter(gradients, panel, output);
    });
  }

  // Xᵀ += Eᵀ, or Eᵀ Bᵀ. Every input gets a window's whole error, or an equal share if H is a sum.
  __device__ void update_inputs() const {
    if constexpr (CBOW) {
      Strip<Left> windows[TILE / 16];
      for_blocks<TILE>(TILE, [&](int row) {
        for (int i = 0; i < 2; i++) {
          windows[row / 16].halves[i] =
              errors[row / 16].halves[i].as_left(MEAN ? nullptr : space.shares + row);
        }
      });
      for_blocks<INPUTS>(input_count, [&](int input) {
        Strip<Sums> gradients;
        for_blocks<TILE>(TILE, [&](int row) {
          gradients.add_product(windows[row / 16], space.band.right_t(input, row));
        });
        scatter(gradients, space.inputs, input);
      });
    } else {
      for_blocks<INPUTS>(input_count,
                         [&](int input) { scatter(errors[input / 16], space.inputs, input); });
    }
  }

  // Adds this warp's columns of 16 gradients to their rows: four whole cache lines at a time.
  template <int COUNT>
  __device__ void scatter(const Strip<Sums>& gradients, const Rows<COUNT>& rows, int first) const {
    const int column = 32 * warp() + 4 * block_row(0);
    float* const table = sink(model) + column;
    if (DIM < STRIDE && column >= DIM) return;
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const Destination to = rows.destinations[first + block_column(i / 2) + i % 2];
      auto step = [&](int half_index, int lower) {
        const float2 pair = gradients.halves[half_index].pairs[i / 2][lower];
        return rounder.product(to.scale, i % 2 ? pair.y : pair.x);
      };
      if (to.scale) {
        atomic_add(row_of(table, to.row), {step(0, 0), step(0, 1), step(1, 0), step(1, 1)});
      }
    }
  }
};
