// Trains one tile as small matrix products. A block owns the tile.
//
//   X  the distinct input rows          B  the band: each input's weight in each window
//   H  the hidden vectors: X itself for skip-gram, the means Bᵀ X for CBOW
//
// The output rows W pass through in panels, so there may be any number of them:
//
//   G = logistic(W Hᵀ)     a warp owns 16 outputs
//   W += G H,  E += Gᵀ W   a warp owns strips of 32 columns, from here on
//
// and at the end X += E for skip-gram, X += B E for CBOW. Negative sampling and the Huffman tree
// differ only in their plans. Gradients are computed transposed: see shadow.cuh.
#pragma once
#include "grid.cuh"
#include "loads.cuh"
#include "logistic.cuh"
#include "workspace.cuh"

// 32 columns of 16 rows, transposed: two blocks, one above the other.
template <typename Block>
struct Strip {
  Block halves[2];

  template <typename Values>
  __device__ static Strip of(const Values& matrix, int row, int column) {
    return {matrix.left_t(row, column), matrix.left_t(row, column + 16)};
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

// Calls visit(strip, first column) for each of this warp's strips.
template <typename Visit>
__device__ void for_strips(Visit visit) {
#pragma unroll
  for (int strip = 0; strip < STRIPS; strip++) {
    const int column = 32 * (strip * WARPS + warp());
    if (32 * (strip + 1) * WARPS <= STRIDE || column < STRIDE) visit(strip, column);
  }
}

struct TileTrainer {
  Workspace& space;
  const Model& model;
  const half* shadow;
  const Pairing& pairing;
  const Loads loads;
  const float alpha;
  const GridRounder rounder;
  const PlanView view;

  const int input_count = view.input_count, hidden_count = CBOW ? TILE : input_count;
  u64 input_entry, output_entry;  // in the counters, for the view's two rows
  float loss = 0;                 // × whole_pair

  // Step 1. This and the next read no weights, so they need not wait for the round before.
  __device__ void ask_for_loads() {
    input_entry = entry_of(view.input);
    output_entry = entry_of(view.output);
    space.band.start_gather<THREADS>(view.plan->band[0],
                                     [&](int i) { return i < input_count ? i : -1; });
    if (CBOW && threadIdx.x < TILE)
      space.inverse_sizes[threadIdx.x] = view.plan->inverse_sizes[threadIdx.x];
  }

  // Step 2.
  __device__ void list_rows() {
    list_mine(space.inputs, view.input, input_entry);
    list_mine(space.panels[0], view.output, output_entry);
    set_my_destination(space.inputs, view.input.row, input_entry);
    set_my_destination(space.panels[0], view.output.row, output_entry);
  }

  // Step 3, after a barrier. Shadows are copied in the background.
  __device__ void start_fetching() const {
    start_gather(space.inputs);
    start_gather(space.panels[0]);
  }

  // Step 4.
  __device__ void fetch_solos() const {
    const Solo* mine = space.solos + warp();
    cast_rows<ROWS_IN_FLIGHT>(
        model.weights, (space.solo_count - warp() + WARPS - 1) / WARPS,
        [&](int i) { return mine[i * WARPS].row; },
        [&](int i) { return (half*)&space + mine[i * WARPS].place; });
  }

  // Step 5.
  __device__ void train() {
    Strip<Sums> all_errors[STRIPS * HIDDEN / 16];  // Eᵀ. A nested array would be spilled
    Output coming = my_output(1);
    for (int index = 0, left = view.output_count;; index++, left -= PANEL) {
      Panel& panel = space.panels[index % PANELS];
      Panel& next = space.panels[(index + 1) % PANELS];
      const bool last = ONE_PANEL || left <= PANEL;
      const u64 entry = output_entry;
      const Output listed = coming;
      if (PANELS > 1 && !last) list_mine(next, listed, 0);  // later panels have no solos
      finish_copies();
      if (threadIdx.x == 0) space.solo_count = 0;
      if (!last) {
        if (PANELS > 1) start_gather(next);
        output_entry = entry_of(coming);
        coming = my_output(index + 2);
      }

      if (CBOW && index == 0) average_inputs();
      score(panel, left);
      if (index > 0) set_my_destination(panel, panel.ids[threadIdx.x % PANEL], entry);
      __syncthreads();
      for_strips([&](int strip, int column) {
        Strip<Sums>* errors = all_errors + strip * HIDDEN / 16;
        update_outputs(panel, left, column);
        gather_errors(panel, left, column, errors);
        if (last) update_inputs(column, errors);
      });
      __syncthreads();
      if (last) return;
      if (PANELS == 1) {
        list_mine(next, listed, 0);
        __syncthreads();
        start_gather(next);
      }
    }
  }

  __device__ Output my_output(int panel) const {
    const int index = panel * PANEL + threadIdx.x;
    return !ONE_PANEL && threadIdx.x < PANEL && index < view.output_count ? view.outputs[index]
                                                                          : Output{-1};
  }

  template <typename Listed>
  __device__ u64 entry_of(const Listed& listed) const {
    return listed.load ? loads.read(listed.row) : 0;
  }

  template <int COUNT>
  __device__ void list_mine(Rows<COUNT>& rows, const Input& mine, u64 entry) const {
    if (threadIdx.x >= COUNT) return;
    const bool solo = DIRECT && Loads::is_solo(entry, mine.load);
    rows.ids[threadIdx.x] = solo ? mine.row | NOT_GATHERED : mine.row;
    if (!solo) return;
    loads.clear(mine.row);
    space.solos[atomicAdd(&space.solo_count, 1)] = {
        mine.row, int(rows.values.at[threadIdx.x] - (half*)&space)};
  }

  __device__ void list_mine(Panel& panel, const Output& mine, u64 entry) const {
    list_mine<PANEL>(panel, {mine.row, mine.load}, entry);
    if (threadIdx.x < PANEL) panel.labels[threadIdx.x] = {mine.ones, mine.zeros};
  }

  template <int COUNT>
  __device__ void start_gather(Rows<COUNT>& rows) const {
    rows.values.template start_gather<THREADS>(shadow, [&](int i) { return rows.ids[i]; });
  }

  template <int COUNT>
  __device__ void set_my_destination(Rows<COUNT>& rows, int row, u64 entry) const {
    if (threadIdx.x >= COUNT) return;
    const float load = Loads::in_pairs(entry, pairing);
    const Step step = step_for(model, row, load, alpha);
    const float scale = DIRECT ? step.rate * step.damping : sum_scale(load);
    const HotRows hot{model};
    const int index = hot.index_of(row);
    rows.destinations[threadIdx.x] = {
        index < 0 ? row : hot.spare_row(index, blockIdx.x % HOT_COPIES),
        entry ? scale * pairing.in_pairs : 0};
  }

  // H = Bᵀ X, in the place of X
  __device__ void average_inputs() {
    for_strips([&](int, int column) {
      Sums sums[2][2];
      for_blocks<INPUTS>(input_count, [&](int input) {
        const Left band[] = {space.band.left_t(input, 0), space.band.left_t(input, 16)};
        for_blocks<32>(32, [&](int side) {
          const Right rows = space.inputs.values.right(input, column + side);
          sums[0][side / 16].add_product(band[0], rows);
          sums[1][side / 16].add_product(band[1], rows);
        });
      });
      __syncwarp();
#pragma unroll
      for (int i = 0; i < 4; i++) {
        space.hidden().store(i / 2 * 16, column + i % 2 * 16, sums[i / 2][i % 2],
                             MEAN ? space.inverse_sizes : nullptr);
      }
    });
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
      const int row = panel.ids[output + block_row(i)] & ~NOT_GATHERED;
      is_node[i] = HS && (!NEGATIVE || row >= model.first_row(NODE_TABLE));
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
        const float zero_weight = is_node[i % 2] ? 1.f : pairing.noise_weight;
        float2& pair = scores.pairs[i / 2][i % 2];
        const float2 one = ones.pairs[i / 2][i % 2], zero = zeros.pairs[i / 2][i % 2];
        pair = {logistic_step(pair.x, one.x, zero.x * zero_weight, is_node[i % 2], loss),
                logistic_step(pair.y, one.y, zero.y * zero_weight, is_node[i % 2], loss)};
      }
      space.steps.store(output, hidden, scores);
    }
  }

  // Eᵀ += Wᵀ G
  __device__ void gather_errors(const Panel& panel, int count, int column,
                                Strip<Sums>* errors) const {
    for_blocks<PANEL>(count, [&](int output) {
      const auto outputs = Strip<Left>::of(panel.values, output, column);
      for_blocks<HIDDEN>(hidden_count, [&](int hidden) {
        errors[hidden / 16].add_product(outputs, space.steps.right(output, hidden));
      });
    });
  }

  // Wᵀ += Hᵀ Gᵀ
  __device__ void update_outputs(const Panel& panel, int count, int column) const {
    Strip<Left> hiddens[HIDDEN / 16];
    for_blocks<HIDDEN>(hidden_count, [&](int row) {
      hiddens[row / 16] = Strip<Left>::of(space.hidden(), row, column);
    });
    for_blocks<PANEL>(count, [&](int output) {
      Strip<Sums> gradients;
      for_blocks<HIDDEN>(hidden_count, [&](int hidden) {
        gradients.add_product(hiddens[hidden / 16], space.steps.right_t(output, hidden));
      });
      scatter(gradients, panel, output, column);
    });
  }

  // Xᵀ += Eᵀ, or Eᵀ Bᵀ. Every input gets a window's whole error, or an equal share if H is a sum.
  __device__ void update_inputs(int column, const Strip<Sums>* errors) const {
    if constexpr (CBOW) {
      Strip<Left> windows[TILE / 16];
      for_blocks<TILE>(TILE, [&](int row) {
        for (int i = 0; i < 2; i++) {
          windows[row / 16].halves[i] =
              errors[row / 16].halves[i].as_left(MEAN ? nullptr : space.inverse_sizes + row);
        }
      });
      for_blocks<INPUTS>(input_count, [&](int input) {
        Strip<Sums> gradients;
        for_blocks<TILE>(TILE, [&](int row) {
          gradients.add_product(windows[row / 16], space.band.right_t(input, row));
        });
        scatter(gradients, space.inputs, input, column);
      });
    } else {
      for_blocks<INPUTS>(input_count, [&](int input) {
        scatter(errors[input / 16], space.inputs, input, column);
      });
    }
  }

  // Adds a strip of 16 gradients to their rows.
  template <int COUNT>
  __device__ void scatter(const Strip<Sums>& gradients, const Rows<COUNT>& rows, int first,
                          int column) const {
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const Destination to = rows.destinations[first + block_column(i / 2) + i % 2];
      auto step = [&](int half_index, int lower) {
        const float2 pair = gradients.halves[half_index].pairs[i / 2][lower];
        return rounder.product(to.scale, i % 2 ? pair.y : pair.x);
      };
      if (to.scale) {
        add_to_strip(row_of(sink(model), to.row), column,
                     {step(0, 0), step(0, 1), step(1, 0), step(1, 1)});
      }
    }
  }
};
