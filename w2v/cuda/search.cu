// Exact search at the speed of the tensor cores. The candidates are taken a span at a time:
//
//   pack     round them to half precision, laid out as the tensor cores want them
//   screen   estimate every score, and mark those that could enter their query's ranking
//   rescore  score the marked ones in single precision, and rank them
//
// No estimate is written out, and warps share nothing but the cache.
//
// Defines: DIM; WARPS in a block; the QUERIES and the TILES, of TILE_ROWS, that a warp screens.
#include "mma.cuh"
#include "ranking.cuh"

constexpr int DEPTH = (DIM + 15) / 16;  // blocks along a row
static_assert(TILE_ROWS == 128, "each of the four lanes that share a query fills a word of marks");

// Rows are packed at length 1 or less, and then an estimate is within SLACK of the score. Rounding
// moves each factor by 2^-11 of itself at most, and so the sum by 2^-10 (Cauchy-Schwarz). The rest
// is twice what a term can lose otherwise: 2^-23 on the tensor cores, which truncate, and 2^-24
// each in the score's own sum and among the subnormal halves.
constexpr float SLACK = 0x1p-10f + (DIM + 16) * 0x1p-21f;
// No length counts as less, so that what underflows is far inside the slack. One that overflows
// makes estimates of 0 or NaN, against a bar of -SLACK or NaN, and all of those are marked.
constexpr float SHORTEST = 0x1p-40f;

// The candidates are rows of a matrix. Each has a place in their list, and a turn in the scattered
// order in which they are visited. A span is the turns from `first` to `stop`.
struct Span {
  const float* matrix;
  const int* rows;  // for each place, or null for all rows
  int places, step, first, stop;

  __device__ int place(int turn) const { return (u64)turn * step % places; }
  __device__ int row(int place) const { return rows ? rows[place] : place; }
};

struct Queries {
  const float* vectors;
  const float* lengths;
  const int* barred;  // (count, barred_count): places to pass over
  Entry* best;        // (count, topn)
  uint4* marks;       // (count, tiles): a bit for each turn of the span, all 0 between spans
  int count, barred_count, topn, tiles;
};

__device__ float length_of(const float* vector) {
  float squares = 0;
  for (int i = lane(); i < DIM; i += 32) squares += vector[i] * vector[i];
  return sqrtf(warp_sum(squares));
}

// A warp owns a row. It may scale that to length 1 first; a zero row stays zero.
extern "C" __global__ void measure(float* matrix, float* lengths, int count, int normalise) {
  const int row = warp_in_grid();
  if (row >= count) return;
  float* vector = row_of<DIM>(matrix, row);
  if (const float length = length_of(vector); normalise && length != 0) {
    for (int i = lane(); i < DIM; i += 32) vector[i] /= length;
  }
  const float length = length_of(vector);
  if (lane() == 0) lengths[row] = fmaxf(length, SHORTEST);
}

// A warp owns 16 rows, and divides each by its own length, or without `lengths` by `longest`.
// `packed` is (blocks, DEPTH, 32): each lane's quarters of a right factor. Zeros pad it.
extern "C" __global__ void pack(Span span, const float* lengths, float longest, uint4* packed,
                                int blocks) {
  const int block = warp_in_grid();
  if (block >= blocks) return;
  int rows[2];
  float divisors[2];
  for (int lower = 0; lower < 2; lower++) {
    const int turn = span.first + 16 * block + block_row(lower);
    rows[lower] = turn < span.stop ? span.row(span.place(turn)) : -1;
    divisors[lower] = lengths && rows[lower] >= 0 ? lengths[rows[lower]] : longest;
  }
  auto at = [&](int lower, int column) {
    if (rows[lower] < 0 || column >= DIM) return 0.f;
    return row_of<DIM>(span.matrix, rows[lower])[column];
  };
#pragma unroll 2
  for (int k = 0; k < DEPTH; k++) {
    float2 pairs[4];
    for (int i = 0; i < 4; i++) {
      const int lower = i / 2, column = 16 * k + block_column(i % 2);
      pairs[i] = {at(lower, column), at(lower, column + 1)};
    }
    uint4 quarters;
    for (int i = 0; i < 4; i++) {
      const float scale = 1 / divisors[i / 2];
      ((half2*)&quarters)[i] = __floats2half2_rn(scale * pairs[i].x, scale * pairs[i].y);
    }
    packed[((i64)block * DEPTH + k) * 32 + lane()] = quarters;
  }
}

// Packed rows, from some block on, as either factor.
struct Packed {
  const uint4* __restrict__ mine;

  __device__ Packed(const uint4* packed, int block)
      : mine(packed + (i64)block * DEPTH * 32 + lane()) {}
  __device__ Right right(int block, int k) const {
    const uint4 q = __ldg(mine + (block * DEPTH + k) * 32);
    return {{q.x, q.y, q.z, q.w}};
  }
  __device__ Left left(int block, int k) const {
    const auto [q] = right(block, k);
    return {{q[0], q[2], q[1], q[3]}};
  }
};

// A warp owns QUERIES queries and TILES tiles of the span. The warps of a block have the same
// tiles, so most of their reads hit the cache. Short queries stay in registers. Long ones are read
// again and again, so each reading serves more candidates.
extern "C" __global__ void __launch_bounds__(WARPS * 32)
    screen(Queries queries, const uint4* packed_queries, const uint4* packed_span, int tiles,
           float longest) {
  constexpr bool HELD = DEPTH <= 8;
  constexpr int DOWN = QUERIES / 16, ACROSS = HELD ? 1 : 4;  // blocks of sums
  const int top = warp_in_grid() * QUERIES;
  if (top >= queries.count) return;
  auto query_at = [&](int i, int lower) { return top + 16 * i + block_row(lower); };

  const Packed own(packed_queries, top / 16);
  Left held[DOWN][HELD ? DEPTH : 1];
  float bars[DOWN][2];  // an estimate under its bar cannot reach the last of the ranking
#pragma unroll
  for (int i = 0; i < DOWN; i++) {
    for (int k = 0; HELD && k < DEPTH; k++) held[i][k] = own.left(i, k);
    for (int lower = 0; lower < 2; lower++) {
      const i64 query = min(query_at(i, lower), queries.count - 1);
      const float last = queries.best[(query + 1) * queries.topn - 1].score;
      bars[i][lower] = last / queries.lengths[query] / longest - SLACK;
    }
  }

  for (int tile = blockIdx.y * TILES; tile < min(tiles, (blockIdx.y + 1) * TILES); tile++) {
    const Packed candidates(packed_span, tile * TILE_ROWS / 16);
    unsigned under[DOWN][2] = {};  // signs, shifted in from the right; that of NaN is 0
#pragma unroll(HELD ? 2 : 1)
    for (int block = 0; block < TILE_ROWS / 16; block += ACROSS) {
      Sums sums[DOWN][ACROSS];
#pragma unroll(HELD ? DEPTH : 4)
      for (int k = 0; k < DEPTH; k++) {
        for (int j = 0; j < ACROSS; j++) {
          const Right right = candidates.right(block + j, k);
          for (int i = 0; i < DOWN; i++) {
            sums[i][j].add_product(HELD ? held[i][k] : own.left(i, k), right);
          }
        }
      }
#pragma unroll
      for (int i = 0; i < 2 * DOWN; i++) {
        unsigned& signs = under[i / 2][i % 2];
        const float bar = bars[i / 2][i % 2];
        for (int j = 0; j < 2 * ACROSS; j++) {
          const float2 pair = sums[i / 2][j / 2].pairs[j % 2][i % 2];
          signs = __funnelshift_l(__float_as_uint(pair.x - bar), signs, 1);
          signs = __funnelshift_l(__float_as_uint(pair.y - bar), signs, 1);
        }
      }
    }
#pragma unroll
    for (int i = 0; i < 2 * DOWN; i++) {
      const int query = query_at(i / 2, i % 2);
      if (const unsigned marks = ~under[i / 2][i % 2]; marks && query < queries.count) {
        ((unsigned*)&queries.marks[(i64)query * queries.tiles + tile])[lane() % 4] = marks;
      }
    }
  }
}

// The row of its tile that `screen` marks with this bit of this word.
__device__ int marked_row(int word, int bit) { return (31 - bit) / 2 * 8 + 2 * word + 1 - bit % 2; }

// Scores one query's marked candidates, up to 32 at a time, and merges them into its ranking.
struct Rescorer {
  const Span& span;
  const float* query;
  const int* barred;
  int barred_count;
  Ranking ranking;
  int* turns;  // 32, in shared memory
  float ceiling = highest_score();
  int waiting = 0;

  // Adds the turn of each lane that is in `marks`.
  __device__ void add(unsigned marks, int turn) {
    if (waiting + __popc(marks) > 32) flush();
    if (marks >> lane() & 1) turns[waiting + rank_in(marks)] = turn;
    waiting += __popc(marks);
  }

  __device__ void flush() {
    __syncwarp();
    const int turn = lane() < waiting ? turns[lane()] : span.stop;
    __syncwarp();
    Entry mine{ceiling, turn < span.stop ? span.place(turn) : 0};
    const bool hopeful = turn < span.stop && ranking.admits(mine);
    if (__any_sync(ALL_LANES, hopeful)) {
      mine.score = score(span.row(mine.place));
      ranking.merge(mine, hopeful && ranking.admits(mine) && !is_barred(mine.place));
    }
    waiting = 0;
  }

  // A zero or NaN query has everything marked, and this spares it the scoring.
  __device__ float highest_score() const {
    float size = 0;
    for (int i = lane(); i < DIM; i += 32) size += fabsf(query[i]);
    size = warp_sum(size);
    return size > 0 ? __uint_as_float(0x7f800000) : size;
  }

  // Of each waiting lane's row. Every sum runs in the same order, so equal rows tie.
  __device__ float score(int row) const {
    constexpr int AT_ONCE = 8;  // rows in flight, to hide the latency of memory
    float mine = 0;
    for (int first = 0; first < waiting; first += AT_ONCE) {
      const float* vectors[AT_ONCE];
      float sums[AT_ONCE] = {};
      for (int j = 0; j < AT_ONCE; j++) {
        vectors[j] = row_of<DIM>(span.matrix, __shfl_sync(ALL_LANES, row, first + j));
      }
#pragma unroll 4
      for (int column = 0; column < DIM; column += 32) {
        if (const int i = column + lane(); DIM % 32 == 0 || i < DIM) {
          for (int j = 0; j < AT_ONCE; j++) sums[j] = fmaf(query[i], vectors[j][i], sums[j]);
        }
      }
      for (int j = 0; j < AT_ONCE; j++) {
        if (const float sum = warp_sum(sums[j]); lane() == first + j) mine = sum;
      }
    }
    return mine;
  }

  __device__ bool is_barred(int place) const {
    bool found = false;
    for (int i = 0; i < barred_count; i++) found |= barred[i] == place;
    return found;
  }
};

// A warp owns a query. Launch with WARPS × topn entries of shared memory.
extern "C" __global__ void rescore(Queries queries, Span span, int tiles) {
  extern __shared__ Entry entries[];
  __shared__ int turns[WARPS][32];
  const i64 query = warp_in_grid();
  if (query >= queries.count) return;
  uint4* marks = queries.marks + query * queries.tiles;
  Entry* best = queries.best + query * queries.topn;
  const Ranking ranking{entries + warp() * queries.topn, queries.topn};
  for (int rank = lane(); rank < queries.topn; rank += 32) ranking.entries[rank] = best[rank];
  Rescorer rescorer{span,
                    row_of<DIM>(queries.vectors, query),
                    queries.barred + query * queries.barred_count,
                    queries.barred_count,
                    ranking,
                    turns[warp()]};

  for (int first = 0; first < tiles; first += 32) {  // a tile to each lane
    const uint4 mine = first + lane() < tiles ? marks[first + lane()] : uint4{};
    const bool any = mine.x | mine.y | mine.z | mine.w;
    if (any) marks[first + lane()] = {};
    for (unsigned lanes = __ballot_sync(ALL_LANES, any); lanes; lanes &= lanes - 1) {
      const int source = __ffs(lanes) - 1, start = span.first + (first + source) * TILE_ROWS;
      const unsigned words[] = {mine.x, mine.y, mine.z, mine.w};
#pragma unroll
      for (int word = 0; word < 4; word++) {
        rescorer.add(__shfl_sync(ALL_LANES, words[word], source), start + marked_row(word, lane()));
      }
    }
  }
  rescorer.flush();
  for (int rank = lane(); rank < queries.topn; rank += 32) best[rank] = ranking.entries[rank];
}
