// The kernels that decide which rows are in which node.
#pragma once
#include "train_records.cuh"

struct alignas(8) GradientPair { float grad, hess; };

// The first words of shared memory are scatter's.
constexpr u32 SCATTER_WORDS = 4;

// A block writes its rows of side 0 from the start of a span, and those of side 1 from the end.
// moved counts the places that all blocks have taken. Their order is left to chance, as no sum of
// integers depends on it. A side of NONE marks no row.
__device__ inline void scatter(const u32 (&rows)[ROWS_PER_THREAD], const u32 (&sides)[ROWS_PER_THREAD], u32 *span,
                               u32 length, u32 *moved) {
  u32 *counts = sharedMemory->words, *starts = counts + 2;
  if (threadIdx.x < 2) counts[threadIdx.x] = 0;
  __syncthreads();
  u32 places[ROWS_PER_THREAD];
#pragma unroll
  for (u32 k = 0; k < ROWS_PER_THREAD; k++) places[k] = sides[k] == NONE ? 0 : atomicAdd(counts + sides[k], 1u);
  __syncthreads();
  if (threadIdx.x < 2) starts[threadIdx.x] = atomicAdd(moved + threadIdx.x, counts[threadIdx.x]);
  __syncthreads();
#pragma unroll
  for (u32 k = 0; k < ROWS_PER_THREAD; k++) {
    if (sides[k] == NONE) continue;
    const u32 place = starts[sides[k]] + places[k];
    span[sides[k] == 0 ? place : length - 1 - place] = rows[k];
  }
}

__device__ inline u32 placeInSpan(u32 block, u32 k) { return (block * ROWS_PER_THREAD + k) * blockDim.x + threadIdx.x; }

// This is grow.Sample.Has.
__device__ inline bool inSample(u64 seed, double share, u32 row) {
  u64 x = seed + row * 0x9e3779b97f4a7c15ull;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
  x = (x ^ x >> 27) * 0x94d049bb133111ebull;
  return double(i64(x >> 11)) < share * double(1ull << 53);
}

// Puts the pairs in fixed point, as grow.Scale.Fix does, lists the sample's rows, and adds them up.
extern "C" __global__ void begin_tree(Root *root, const GradientPair *__restrict__ pairs, Sum *__restrict__ sums,
                                      u32 *__restrict__ order, u32 rowCount, double gradScale, double hessScale,
                                      u64 seed, double share) {
  const SharedSums blockTotal = {reinterpret_cast<u32 *>(sharedMemory) + SCATTER_WORDS, 1};
  blockTotal.clear();
  u32 rows[ROWS_PER_THREAD], sides[ROWS_PER_THREAD];
  Sum total = {0, 0};
#pragma unroll
  for (u32 k = 0; k < ROWS_PER_THREAD; k++) {
    const u32 row = rows[k] = placeInSpan(blockIdx.x, k);
    sides[k] = NONE;
    if (row >= rowCount || !inSample(seed, share, row)) continue;
    const GradientPair pair = pairs[row];
    const Sum sum = {i64(double(pair.grad) * gradScale), i64(ceil(double(pair.hess) * hessScale))};
    sides[k] = 0, sums[row] = sum, total = total + sum;
  }
  scatter(rows, sides, order, rowCount, root->moved);
  blockTotal.add(0, total);
  __syncthreads();
  if (threadIdx.x == 0) addToGlobal(&root->sum, blockTotal.read(0));
}

__device__ inline u32 sideFor(const Route &route, const u32 *sets, u32 code) {
  if (code == route.column.bins) return route.missingRight;
  return route.set == NONE ? code >= route.firstRight : inSet(sets + route.set, code);
}

// Moves the rows of each job's parent to its children's spans.
extern "C" __global__ void divide_rows(const Step *step, Job *jobs, const u32 *sets,
                                       const unsigned char *__restrict__ codes, u32 *order) {
  Job &job = jobs[jobOf<&Job::firstDivideBlock>(jobs, step->jobs, blockIdx.x)];
  const Route route = job.route;
  const u32 block = blockIdx.x - job.firstDivideBlock, length = job.rows, last = length - 1;
  const u32 *source = order + job.source;
  u32 rows[ROWS_PER_THREAD], sides[ROWS_PER_THREAD];
  // Places past the end repeat the last row, so that no branch keeps these loads from overlapping.
#pragma unroll
  for (u32 k = 0; k < ROWS_PER_THREAD; k++) rows[k] = source[min(placeInSpan(block, k), last)];
#pragma unroll
  for (u32 k = 0; k < ROWS_PER_THREAD; k++) sides[k] = codeOf(codes, route.column, rows[k]);
#pragma unroll
  for (u32 k = 0; k < ROWS_PER_THREAD; k++) sides[k] = placeInSpan(block, k) > last ? NONE : sideFor(route, sets, sides[k]);
  scatter(rows, sides, order + job.target, length, job.moved);
}

// Walks every row, in the sample or not, through a finished tree.
extern "C" __global__ void find_leaves(const Route *__restrict__ tree, const u32 *__restrict__ sets,
                                       const unsigned char *__restrict__ codes, u32 *__restrict__ leaves, u32 rowCount) {
  const u32 row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rowCount) return;
  u32 node = 0;
  for (Route route = tree[0]; route.left != 0; route = tree[node]) {
    node = route.left + sideFor(route, sets, codeOf(codes, route.column, row));
  }
  leaves[row] = node;
}
