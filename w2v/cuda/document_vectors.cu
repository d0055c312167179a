// Infers a vector for each document, with the model frozen.
//
// A warp owns one document, and keeps its vector in registers. All its draws come from a hash of
// its words, so the result does not depend on the rest of the batch. PATH bounds the tree's depth.
// It rounds just as cpu/document_vectors.py does, which is the quicker for a single document.
#include "job.cuh"
#include "logistic.cuh"
#include "random.cuh"
#include "row.cuh"

// Tables of [rows][DIM], with no padding.
struct FrozenModel {
  const float *words, *outputs, *nodes;
};

struct Documents {
  const int* words;
  const i64* offsets;
  int* kept;  // room for the words that survive an epoch's subsampling
  int* kept_counts;
  const float* alphas;
  u64 key;
  int epochs;
};

// What one launch does, so that none lasts long. Step s is position s % length of epoch s / length.
struct Slice {
  const int* documents;
  i64 first_step, stop_step;
  int count;
};

constexpr int WIDTH = (NEGATIVE ? 1 + NEGATIVE : 0) + PATH;  // the most outputs of a window
constexpr int AHEAD = WIDTH <= 32 ? 32 : WIDTH <= 1024 ? 1024 / WIDTH : 1;
constexpr int AT_ONCE = Row::PARTS <= 4 ? 6 : Row::PARTS <= 12 ? 3 : 1;  // rows in registers

// No draw depends on the vector, so a lane makes those of each of the next windows. Only the rows
// are then left to wait for. A code is 4 × row + 2 × (whether it is a tree node) + label.
struct Windows {
  unsigned codes[AHEAD][WIDTH | 1];
  int outputs[AHEAD], radii[AHEAD];

  __device__ void draw(const SamplingTables& sampling, int target, Stream stream) {
    unsigned* mine = codes[lane()];
    int count = 0;
    radii[lane()] = CBOW ? stream.radius(RADIUS, SHRINK) : 0;
    if (NEGATIVE) mine[count++] = 4u * target + 1;
#pragma unroll 5
    for (int i = 0; i < NEGATIVE; i++) {
      const int word = stream.noise_word(sampling.noise, sampling.size);
      mine[count] = 4u * word;
      count += word != target;
    }
    for (int step = HS ? sampling.leaf_steps[target] : -1; step >= 0;
         step = sampling.node_steps[step / 2]) {
      mine[count++] = 4u * (step / 2) + 2 + (1 - step % 2);
    }
    outputs[lane()] = count;
  }
};

__device__ Row frozen_row(const float* table, unsigned row) {
  Row values;
  Row::for_each(
      [&](int i, int column) { values.part[i] = __ldg(table + (i64)row * DIM + column); });
  return values;
}

__device__ u64 hash_words(u64 key, const int* words, int length) {
  u64 sum = 0;
  for (int i = lane(); i < length; i += 32) sum += substream(substream(key, i), words[i]);
  return warp_sum(sum);
}

// Returns how many words were kept.
__device__ int subsample(const int* words, int length, const unsigned* keep, u64 key, int* kept) {
  __syncwarp();
  int count = 0;
  for (int first = 0; first < length; first += 32) {
    const int i = first + lane();
    const bool stays = i < length && Stream(key, i).draw() <= keep[words[i]];
    const unsigned staying = __ballot_sync(ALL_LANES, stays);
    if (stays) kept[count + rank_in(staying)] = words[i];
    count += __popc(staying);
  }
  __syncwarp();
  return count;
}

// Lanes 4i to 4i + 3 get the warp's sum of values[i]. Each exchange halves the values that a lane
// holds, so all eight take 9 shuffles and not 40.
__device__ float warp_sums(float (&values)[8]) {
#pragma unroll
  for (int half = 4; half; half /= 2) {
    const bool upper = lane() & 4 * half;
#pragma unroll
    for (int i = 0; i < half; i++) {
      const float mine = upper ? values[half + i] : values[i];
      const float theirs = upper ? values[i] : values[half + i];
      values[i] = mine + __shfl_xor_sync(ALL_LANES, theirs, 4 * half);
    }
  }
  values[0] += __shfl_xor_sync(ALL_LANES, values[0], 2);
  return values[0] + __shfl_xor_sync(ALL_LANES, values[0], 1);
}

// Up to AT_ONCE of a window's outputs, in registers. Four lanes work out the step for each.
struct Outputs {
  Row weights[AT_ONCE];
  unsigned code;  // of this lane's output
  bool exists;

  __device__ void load(const FrozenModel& model, const Windows& windows, int index, int first) {
    const unsigned* codes = windows.codes[index] + first;
    const int count = min(windows.outputs[index] - first, AT_ONCE);
    code = codes[min(lane() / 4, count - 1)];
    exists = lane() / 4 < count;
#pragma unroll
    for (int i = 0; i < AT_ONCE; i++) {
      const unsigned each = codes[min(i, count - 1)];
      weights[i] = frozen_row(HS && each & 2 ? model.nodes : model.outputs, each / 4);
    }
  }

  // Moves `vector` by the error of `scale` × `hidden` in predicting them.
  __device__ void train(const Row& hidden, float scale, float rate, Row& vector) const {
    float products[8] = {};
#pragma unroll
    for (int i = 0; i < AT_ONCE; i++) {
      Row::for_each(
          [&](int j, int) { products[i] = fmaf(hidden.part[j], weights[i].part[j], products[i]); });
    }
    const float score = scale * warp_sums(products);
    const float step = exists ? rate * portable_step(score, code & 1, HS && code & 2) : 0;
#pragma unroll
    for (int i = 0; i < AT_ONCE; i++) vector.add(__shfl_sync(ALL_LANES, step, 4 * i), weights[i]);
  }
};

// Adds the words from `first` to `last`, but for the one at `centre`.
__device__ void add_context(Row& hidden, const float* table, const int* text, int first, int last,
                            int centre) {
  for (; first < last; first += AT_ONCE) {
#pragma unroll
    for (int i = 0; i < AT_ONCE; i++) {
      const int other = min(first + i, last - 1);
      hidden.add(first + i < last, frozen_row(table, text[other + (other >= centre)]));
    }
  }
}

extern "C" __global__ void __launch_bounds__(32 * WARPS)
    infer(FrozenModel model, SamplingTables sampling, Documents documents, Slice slice,
          float* vectors) {
  __shared__ Windows all_windows[WARPS];
  Windows& windows = all_windows[warp()];
  if (warp_in_grid() >= slice.count) return;
  const i64 document = slice.documents[warp_in_grid()], offset = documents.offsets[document];
  const int length = documents.offsets[document + 1] - offset;
  const int* words = documents.words + offset;
  int* kept = documents.kept + offset;
  const u64 key = hash_words(documents.key, words, length);

  Row vector;
  int kept_count = 0;
  if (slice.first_step) {
    vector = Row::load(vectors + document * DIM);
    kept_count = documents.kept_counts[document];
  } else {
    Row::for_each([&](int i, int column) {
      vector.part[i] = length ? Stream(substream(key, 0), column).centred() / DIM : nanf("");
    });
  }
  const i64 stop_step = min(slice.stop_step, (i64)length * documents.epochs);
  for (i64 step = slice.first_step; step < stop_step; step += length - step % length) {
    const int epoch = step / length, begin = step % length;
    if (!begin)
      kept_count = subsample(words, length, sampling.keep, substream(key, 2 * epoch + 1), kept);
    // If nothing is kept, use everything, or a short document might keep its random start.
    const int* text = kept_count ? kept : words;
    const int count = kept_count ? kept_count : length,
              end = min((i64)count, begin + stop_step - step);
    const float alpha = documents.alphas[epoch];

    Outputs next;  // asked for a step ahead, or the last documents would mostly wait for them
    for (int position = begin; position < end; position++) {
      const int index = (position - begin) % AHEAD, mine = position + lane();
      if (!index) {
        __syncwarp();
        if (lane() < AHEAD && mine < end)
          windows.draw(sampling, text[mine], Stream(substream(key, 2 * epoch + 2), mine));
        __syncwarp();
        next.load(model, windows, 0, 0);
      }
      Outputs outputs = next;
      if (index + 1 < AHEAD && position + 1 < end) next.load(model, windows, index + 1, 0);
      Row hidden = vector;
      int members = 1;
      if (CBOW) {
        const int first = max(position - min(windows.radii[index], BEFORE), 0);
        const int last = min(position + min(windows.radii[index], AFTER), count - 1);
        add_context(hidden, model.words, text, first, last, position);
        members += last - first;
      }
      const float scale = MEAN ? 1.f / members : 1, rate = MEAN ? alpha : alpha / members;
      outputs.train(hidden, scale, rate, vector);
      for (int done = AT_ONCE; WIDTH > AT_ONCE && done < windows.outputs[index]; done += AT_ONCE) {
        outputs.load(model, windows, index, done);
        outputs.train(hidden, scale, rate, vector);
      }
    }
  }
  vector.store(vectors + document * DIM);
  if (lane() == 0) documents.kept_counts[document] = kept_count;
}
