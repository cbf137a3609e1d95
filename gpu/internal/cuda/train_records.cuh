// The records that the host and the training kernels exchange. They mirror gpu/internal/steps/records.go,
// which explains the fields.
#pragma once
#include "common.cuh"

constexpr u32 NONE = 0xffffffffu;
constexpr u32 ROWS_PER_THREAD = 8;

struct alignas(16) Sum { i64 grad, hess; };
struct alignas(16) Column { u64 first; u32 stride; u16 wide, bins; };

enum SplitKind : u32 { THRESHOLD, ONE_AGAINST_REST, TWO_SETS };
struct alignas(16) Feature { Column column; u32 number, firstSlot, firstKey; u16 few; unsigned char kind; signed char direction; };
struct alignas(16) FeatureGroup { u32 firstFeature, features, firstSlot, slots; };
struct alignas(16) Route { Column column; u32 missingRight, firstRight, set, left; };
struct alignas(16) Root { Sum sum; u32 moved[2]; };
struct alignas(16) Leaf { Sum sum; double low, high, score; u32 features; };

struct alignas(16) Job {
  Route route;
  Leaf leaves[2];
  u64 source, target;
  u32 rows, subtract, histograms[2];
  u32 firstDivideBlock, firstFillBlock, smallerBlocks, moved[2];
};

struct alignas(16) Step {
  double lambda, alpha, maxDeltaStep, minChildWeight, gainToBeat, gradUnit, hessUnit;
  u32 jobs, features, groups, slots, keys, sharedSlots, fillRows, resultBytes;
};

struct alignas(16) Candidate { Sum left; double gain; u32 order; u16 cut, missingLeft; };
struct alignas(16) Result { Candidate best; u32 feature, rows; };

static_assert(sizeof(Feature) == 32 && sizeof(Route) == 32 && sizeof(Root) == 32 && sizeof(Leaf) == 48 &&
              sizeof(Job) == 192 && sizeof(Step) == 96 && sizeof(Result) == 48, "records.go has these sizes");

__device__ inline Sum operator+(Sum a, Sum b) { return {a.grad + b.grad, a.hess + b.hess}; }
__device__ inline Sum operator-(Sum a, Sum b) { return {a.grad - b.grad, a.hess - b.hess}; }

__device__ inline bool inSet(const u32 *set, u32 member) { return set[member / 32] >> member % 32 & 1; }

__device__ inline u32 codeOf(const unsigned char *codes, const Column &column, u32 row) {
  const unsigned char *at = codes + column.first + u64(row) * column.stride;
  return column.wide ? *reinterpret_cast<const u16 *>(at) : *at;
}

// A job's part 0 is the child with fewer rows. Its side 0 is the left one.
__device__ inline u32 sideOf(const Job &job, u32 part) { return part ^ (job.moved[0] > job.moved[1]); }

// Finds the job that a block works for.
template <u32 Job::*firstBlock>
__device__ u32 jobOf(const Job *jobs, u32 count, u32 block) {
  u32 found = 0;
  while (count > 1) {
    const u32 half = count / 2;
    if (jobs[found + half].*firstBlock <= block) found += half;
    count -= half;
  }
  return found;
}

// SharedSums keeps each quarter of its sums in an array of its own, which spreads them over all
// banks. Shared memory adds 32 bits in hardware, but 64 only by a loop of swaps.
struct SharedSums {
  u32 *words;
  u32 count;

  __device__ void clear() const {
    for (u32 i = threadIdx.x; i < 4 * count; i += blockDim.x) words[i] = 0;
  }

  __device__ void add(u32 slot, Sum sum) const {
    addHalves(words + slot, sum.grad);
    addHalves(words + 2 * count + slot, sum.hess);
  }

  __device__ Sum read(u32 slot) const { return {joinHalves(words + slot), joinHalves(words + 2 * count + slot)}; }

 private:
  // Whoever makes the low half wrap carries into the high one, so any order gives the same total.
  __device__ void addHalves(u32 *at, i64 value) const {
    const u32 low = u32(value), before = atomicAdd(at, low);
    const u32 high = u32(u64(value) >> 32) + (before + low < before);
    if (high != 0) atomicAdd(at + count, high);
  }

  __device__ i64 joinHalves(const u32 *at) const { return i64(u64(at[count]) << 32 | *at); }
};

__device__ inline void addToGlobal(Sum *total, Sum sum) {
  if (sum.grad != 0) atomicAdd(reinterpret_cast<u64 *>(&total->grad), u64(sum.grad));
  if (sum.hess != 0) atomicAdd(reinterpret_cast<u64 *>(&total->hess), u64(sum.hess));
}
