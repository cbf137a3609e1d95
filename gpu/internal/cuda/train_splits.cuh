// The kernels that search histograms. They try what boost/train/internal/hist/scan.go tries. There
// the first of equal splits wins, so here each candidate carries its place in that order.
#pragma once
#include "train_evaluator.cuh"

__device__ inline bool beats(double gain, u32 order, double otherGain, u32 otherOrder) {
  return gain > otherGain || (gain == otherGain && order < otherOrder);
}

struct alignas(16) Bid { double gain; u32 order; };

// Is true in exactly one thread of the block. It uses the first Chunk of shared memory for each thread.
__device__ inline bool winsInBlock(double gain, u32 order) {
  Bid *bids = reinterpret_cast<Bid *>(sharedMemory);
  bids[threadIdx.x].gain = gain, bids[threadIdx.x].order = order;
  __syncthreads();
  // Threads that found nothing tie, and the first of them wins.
  if (gain == 0 && threadIdx.x > 0) return false;
  for (u32 t = 0; t < blockDim.x; t++) {
    if (beats(bids[t].gain, bids[t].order, gain, order)) return false;
  }
  return true;
}

// A key sorts by weight and then by bin. A weight leaves its low 29 bits unused.
constexpr u64 BIN_MASK = 0xffff;
__device__ inline u64 keyOf(double weight, u32 bin) {
  const u64 bits = __double_as_longlong(fabs(weight)), middle = 1ull << 63;
  return (weight < 0 ? middle - bits : middle + bits) | bin;
}

// A bitonic sort by the whole block, in the form that puts every pair in ascending order, and so
// needs no padding to a power of two.
__device__ inline void sortKeys(u64 *keys, u32 count) {
  __syncthreads();
  for (u32 run = 1; run < count; run *= 2) {
    for (u32 distance = run; distance > 0; distance /= 2) {
      for (u32 i = threadIdx.x; i < count; i += blockDim.x) {
        const u32 other = i ^ (distance == run ? 2 * run - 1 : distance);
        if (other < i || other >= count) continue;
        const u64 a = keys[i], b = keys[other];
        if (b < a) keys[i] = b, keys[other] = a;
      }
      __syncthreads();
    }
  }
}

// Each thread takes a run of the bins, in the order of the keys for TWO_SETS, and returns its best split.
// This uses the second Chunk of shared memory for each thread.
__device__ inline Candidate scanBins(const Step &step, const Leaf &leaf, const Feature &feature, const Sum *slots,
                                     const u64 *keys) {
  const u32 bins = feature.column.bins, kind = feature.kind, each = (bins + blockDim.x - 1) / blockDim.x;
  const u32 from = min(threadIdx.x * each, bins), to = min(from + each, bins);
  const auto sumAt = [=](u32 i) { return slots[kind == TWO_SETS ? keys[i] & BIN_MASK : i]; };

  Sum *runs = reinterpret_cast<Sum *>(sharedMemory + blockDim.x);
  Sum own = {0, 0}, before = {0, 0}, present = {0, 0};
  for (u32 i = from; i < to; i++) own = own + sumAt(i);
  runs[threadIdx.x] = own;
  __syncthreads();
  Candidate best = {{0, 0}, 0, 0, 0, 0};
  if (from == to) return best;
  for (u32 t = 0; t * each < bins; t++) {
    if (t == threadIdx.x) before = present;
    present = present + runs[t];
  }

  const auto consider = [&](Sum left, u32 order, u32 cut, bool missingLeft) {
    const double gain = Evaluator{step}.gain(leaf, left, feature.direction);
    if (beats(gain, order, best.gain, best.order)) best = {left, gain, order, u16(cut), missingLeft};
  };
  const bool anyMissing = present.grad != leaf.sum.grad || present.hess != leaf.sum.hess;
  const u32 few = feature.few;
#pragma unroll 1
  for (u32 i = from; i < to; i++) {
    const Sum sum = sumAt(i), through = before + sum, onward = present - before;
    const u32 backward = 2 * bins - 1 - i;
    if (kind == ONE_AGAINST_REST) {
      consider(leaf.sum - sum, 2 * i, i, true);
      consider(present - sum, 2 * i + 1, i, false);
    } else if (kind == TWO_SETS) {
      if (i < few) consider(leaf.sum - through, i, i + 1, true);
      if (i >= bins - few && i > 0) consider(onward, backward, i, false);
    } else if (sum.hess != 0) {
      consider(through, i, i + 1, false);
      if (anyMissing) consider(leaf.sum - onward, backward, i, true);
    }
    before = through;
  }
  return best;
}

// A block finds the best split of one feature for one part of a job, whose slots it first takes
// from the parent's if it must.
extern "C" __global__ void search_features(const Step *__restrict__ step, const Job *__restrict__ jobs, const u32 *sets,
                                           const Feature *__restrict__ features, Sum *histograms, u64 *allKeys,
                                           Candidate *candidates) {
  const u32 searched = blockIdx.x / step->features, part = searched % 2;
  const Job &job = jobs[searched / 2];
  if (job.histograms[part] == NONE) return;
  const Feature feature = features[blockIdx.x % step->features];
  const u32 bins = feature.column.bins;
  Sum *slots = histograms + u64(job.histograms[part]) * step->slots + feature.firstSlot;
  if (part == 1 && job.subtract) {
    const Sum *sibling = histograms + u64(job.histograms[0]) * step->slots + feature.firstSlot;
    for (u32 i = threadIdx.x; i < bins; i += blockDim.x) slots[i] = slots[i] - sibling[i];
    __syncthreads();
  }

  const Leaf &leaf = job.leaves[sideOf(job, part)];
  if (leaf.features != NONE && !inSet(sets + leaf.features, feature.number)) {
    if (threadIdx.x == 0) candidates[blockIdx.x].gain = 0;
    return;
  }
  u64 *keys = allKeys + u64(searched) * step->keys + feature.firstKey;
  if (feature.kind == TWO_SETS) {
    const Evaluator evaluator = {*step};
    for (u32 i = threadIdx.x; i < bins; i += blockDim.x) keys[i] = keyOf(evaluator.unboundedWeight(evaluator.real(slots[i])), i);
    sortKeys(keys, bins);
  }
  const Candidate best = scanBins(*step, leaf, feature, slots, keys);
  if (winsInBlock(best.gain, best.order)) candidates[blockIdx.x] = best;
}

// A block picks the best feature for one part of a job. Each Result is followed by the bins that a
// TWO_SETS split sends right.
extern "C" __global__ void choose_splits(const Step *step, const Job *jobs, const Feature *features, const u64 *allKeys,
                                         const Candidate *allCandidates, char *results) {
  const u32 part = blockIdx.x % 2;
  const Job &job = jobs[blockIdx.x / 2];
  if (job.histograms[part] == NONE) return;
  const Candidate *candidates = allCandidates + u64(blockIdx.x) * step->features;
  double gain = 0;
  u32 number = 0, chosen = 0;
  for (u32 f = threadIdx.x; f < step->features; f += blockDim.x) {
    if (beats(candidates[f].gain, features[f].number, gain, number)) gain = candidates[f].gain, number = features[f].number, chosen = f;
  }

  const u32 side = sideOf(job, part);
  Result *result = reinterpret_cast<Result *>(results + u64(blockIdx.x - part + side) * step->resultBytes);
  if (winsInBlock(gain, number)) {
    result->best = gain > 0 ? candidates[chosen] : Candidate{{0, 0}, 0, 0, 0, 0};
    result->feature = chosen, result->rows = job.moved[side];
  }
  __syncthreads();
  const Feature &feature = features[result->feature];
  if (feature.kind != TWO_SETS) return;
  const u64 *keys = allKeys + u64(blockIdx.x) * step->keys + feature.firstKey;
  u32 *right = reinterpret_cast<u32 *>(result + 1);
  for (u32 i = threadIdx.x; i < result->best.cut; i += blockDim.x) right[i] = keys[i] & BIN_MASK;
}
