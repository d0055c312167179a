// Infers a vector for each document, with the model frozen.
//
// A warp owns one document, and keeps its vector in registers through every epoch. All its draws
// come from a hash of its words, so the result does not depend on the rest of the batch.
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
  const float* alphas;
  u64 key;
  int count, epochs;
};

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

// The error of `hidden` in predicting `target`.
__device__ Row predict(const FrozenModel& model, const SamplingTables& sampling, const Row& hidden,
                       int target, Stream& stream) {
  Row error;
  auto compare = [&](const float* table, int row, float ones, float zeros, bool is_node) {
    const Row weights = Row::load(table + (i64)row * DIM);
    float unused_loss = 0;
    error.add(logistic_step(hidden.dot(weights), ones, zeros, is_node, unused_loss), weights);
  };
  if (NEGATIVE) compare(model.outputs, target, 1, 0, false);
#pragma unroll 5
  for (int i = 0; i < NEGATIVE; i++) {
    const int word = stream.noise_word(sampling.noise, sampling.size);
    compare(model.outputs, word, 0, word != target, false);
  }
  for (int step = HS ? sampling.leaf_steps[target] : -1; step >= 0;
       step = sampling.node_steps[step / 2]) {
    compare(model.nodes, step / 2, 1 - step % 2, step % 2, true);
  }
  return error;
}

extern "C" __global__ void __launch_bounds__(64)
    infer(FrozenModel model, SamplingTables sampling, Documents documents, float* vectors) {
  const i64 document = warp_in_grid();
  if (document >= documents.count) return;
  const i64 offset = documents.offsets[document];
  const int length = documents.offsets[document + 1] - offset;
  const int* words = documents.words + offset;
  const u64 key = hash_words(documents.key, words, length);

  Row vector;
  Row::for_each([&](int i, int column) {
    vector.part[i] = length ? Stream(substream(key, 0), column).centred() / DIM : nanf("");
  });
  for (int epoch = 0; epoch < documents.epochs; epoch++) {
    const int* text = documents.kept + offset;
    int count = subsample(words, length, sampling.keep, substream(key, 2 * epoch + 1),
                          documents.kept + offset);
    if (!count) text = words, count = length;  // or a short document might keep its random start

    for (int position = 0; position < count; position++) {
      Stream stream(substream(key, 2 * epoch + 2), position);
      Row hidden = vector;
      int members = 1;
      if (CBOW) {
        const int radius = stream.radius(RADIUS, SHRINK);
        const int first = max(position - min(radius, BEFORE), 0);
        const int last = min(position + min(radius, AFTER), count - 1);
        for (int other = first; other <= last; other++) {
          hidden.add(other != position, Row::load(model.words + (i64)text[other] * DIM));
        }
        members += last - first;
        if (MEAN) hidden.scale(1.f / members);
      }
      const float alpha = documents.alphas[epoch];
      vector.add(MEAN ? alpha : alpha / members,
                 predict(model, sampling, hidden, text[position], stream));
    }
  }
  vector.store(vectors + document * DIM);
}
