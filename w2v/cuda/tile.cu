// Runs rounds of tiles in one cooperative launch. A block owns slots blockIdx.x, + gridDim.x, ...
// of every round, so the result does not depend on how many blocks there are.
//
//   train    read the shadow and add to the weights (tile.cuh); tally the next round (ledger.cuh)
//   -- barrier --
//   publish  copy each touched row to the shadow, once (publish.cuh)
//   -- barrier --
#include "publish.cuh"
#include "tile.cuh"

// Read by the launcher.
extern "C" __constant__ int tile_sizes[] = {THREADS, sizeof(Workspace), sizeof(Plan), INPUTS,
                                            PANEL};

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    train_tiles(Model model, half* shadow, Rounds rounds, Plans plans, Ledger ledger,
                unsigned* arrivals, Totals* totals) {
  extern __shared__ Workspace workspace[];
  __shared__ int claim_count, hot_count;
  const Claims claims{ledger.claimed + (i64)blockIdx.x * ledger.capacity, claim_count};
  GridBarrier barrier(arrivals);
  Totals mine = {};

  auto place_of = [&](int round, int slot) {
    return (i64)(round - plans.first_round) * rounds.width + slot;
  };
  auto tally = [&](int round, int slot) {
    const i64 place = place_of(round, slot);
    Loads(ledger, round).tally(plans.plans[place], plans.outputs + place * plans.capacity);
  };

  // Hot rows need no claiming: every round touches them, so they are dealt out once.
  if (threadIdx.x == 0) {
    claims.count = 0;
    for (int index = blockIdx.x; index < 4 * HotRows::MOST; index += gridDim.x) {
      const int row = HotRows{model.layout}.row_at(index);
      if (row >= 0 && !model.locked[row]) claims.add(row);
    }
    hot_count = claims.count;
  }
  for (int slot = blockIdx.x; slot < rounds.width; slot += gridDim.x) {
    tally(plans.first_round, slot);
  }
  for (int round = plans.first_round; round < plans.stop_round; round++) {
    barrier.arrive();
    if (threadIdx.x == 0) claims.count = hot_count;
    const float alpha = rounds.alpha(round);
    for (int slot = blockIdx.x; slot < rounds.width; slot += gridDim.x) {
      const Plan& plan = plans.plans[place_of(round, slot)];
      const Output* outputs = plans.outputs + place_of(round, slot) * plans.capacity;
      const GridRounder rounder(rounds.key, (i64)rounds.unit(round, slot) * THREADS + threadIdx.x);
      TileTrainer tile{*workspace, model, shadow, Loads(ledger, round), claims, alpha, rounder};
      const float predictions = plan.predictions;
      tile.read_plan(plan, outputs);
      mine.predictions += to_loss_units(predictions);
      barrier.wait();
      tile.start_fetching();
      if (round + 1 < plans.stop_round) tally(round + 1, slot);
      tile.train(outputs);
      mine.loss += to_loss_units(tile.loss * (1.f / WHOLE_PAIR));
    }
    barrier.arrive();
    publish(model, shadow, Loads(ledger, round), claims, alpha, barrier);
  }

  mine.loss = warp_sum(mine.loss);
  if (lane() == 0) atomic_add(&totals->loss, mine.loss);
  if (threadIdx.x == 0) atomic_add(&totals->predictions, mine.predictions);
}
