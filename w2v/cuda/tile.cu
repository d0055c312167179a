// Runs rounds of tiles in one cooperative launch. A block owns slots blockIdx.x, + gridDim.x, ...
// of every round, so the result does not depend on how many blocks there are.
//
//   train    read rows and add to the weights (tile.cuh); tally the next round (loads.cuh)
//   -- barrier --
//   publish  copy the rows that the next round's tiles share to the shadow (publish.cuh)
//   -- barrier --
#include "publish.cuh"
#include "tile.cuh"

// Read by the launcher.
extern "C" __constant__ int tile_sizes[] = {THREADS, sizeof(Plan)};

// Adds a tile's loads to its round's. The whole block calls this.
__device__ void tally_tile(const PlanView& view, const Loads& loads, const HotRows& hot,
                           const Claims& claims) {
  const Tally input(loads, hot, view.input.row, view.input.load, DIRECT);
  const Tally output(loads, hot, view.output.row, view.output.load, DIRECT);
  // Later panels are fetched in the background, which only a shadow allows.
  for (int i = PANEL + threadIdx.x; !ONE_PANEL && i < view.output_count; i += THREADS) {
    Tally(loads, hot, view.outputs[i].row, view.outputs[i].load, false).finish(claims);
  }
  input.finish(claims);
  output.finish(claims);
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    train_tiles(Model model, half* shadow, Pairing pairing, Rounds rounds, Plans plans,
                LoadCounters counters, unsigned* arrivals, Totals* totals) {
  extern __shared__ Workspace workspace[];
  __shared__ int claim_counts[2], hot_count;
  const HotRows hot{model};
  GridBarrier barrier(arrivals);
  Totals mine = {};

  auto claims = [&](int round) { return Claims(counters, claim_counts, round); };
  auto view = [&](int round, int slot) {
    if (round >= plans.stop_round) return PlanView();
    return PlanView(plans, (i64)(round - plans.first_round) * rounds.width + slot);
  };

  // Hot rows need no claiming: every round touches them, so they are dealt out once.
  if (threadIdx.x == 0) {
    workspace->solo_count = claim_counts[0] = claim_counts[1] = 0;
    for (int index = blockIdx.x; index < TABLES * HOT_ROWS; index += gridDim.x) {
      const int row = hot.row_at(index);
      if (row >= 0 && !model.locked[row]) claims(0).add(row), claims(1).add(row);
    }
    hot_count = claim_counts[0];
  }
  __syncthreads();

  // The first round has none before it to make it ready.
  const int first = plans.first_round;
  for (int slot = blockIdx.x; slot < rounds.width; slot += gridDim.x) {
    tally_tile(view(first, slot), Loads(counters, first), hot, claims(first));
  }
  barrier.arrive();
  for (int i = 0; DIRECT && i < claims(first).count; i += THREADS) {
    refresh_shadow(model.weights, shadow, my_claim(claims(first), i));
  }
  barrier.wait();

  for (int round = first; round < plans.stop_round; round++) {
    if (threadIdx.x == 0) claims(round + 1).count = hot_count;
    barrier.arrive();
    const float alpha = rounds.alpha(round);
    const Loads loads(counters, round);
    for (int slot = blockIdx.x; slot < rounds.width; slot += gridDim.x) {
      const PlanView own = view(round, slot), later = view(round + 1, slot);
      const GridRounder rounder(rounds.key, (i64)rounds.unit(round, slot) * THREADS + threadIdx.x);
      TileTrainer tile{*workspace, model, shadow, pairing, loads, alpha, rounder, own};
      tile.ask_for_loads();
      tile.list_rows();
      mine.predictions += to_loss_units(own.predictions);
      barrier.wait();
      tile.start_fetching();
      tally_tile(later, Loads(counters, round + 1), hot, claims(round + 1));
      tile.fetch_solos();
      tile.train();
      mine.loss += to_loss_units(tile.loss * pairing.in_pairs);
    }
    barrier.arrive();
    publish(model, shadow, pairing, loads, claims(round), claims(round + 1), alpha, barrier);
  }

  mine.loss = warp_sum(mine.loss);
  if (lane() == 0) atomic_add(&totals->loss, mine.loss);
  if (threadIdx.x == 0) atomic_add(&totals->predictions, mine.predictions);
}
