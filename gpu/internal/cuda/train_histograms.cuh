// The kernels that add rows up. A histogram has a slot for every bin, and none for missing values,
// which are the rest of the node.
#pragma once
#include "train_records.cuh"

// Each of a job's two parts has an equal share of the blocks.
extern "C" __global__ void clear_histograms(const Step *step, const Job *jobs, Sum *histograms, u32 blocksPerPart) {
  const u32 leaf = blockIdx.x / blocksPerPart, part = leaf % 2, slots = step->slots;
  const Job &job = jobs[leaf / 2];
  if (job.histograms[part] == NONE || (part == 1 && job.subtract)) return;
  Sum *histogram = histograms + u64(job.histograms[part]) * slots;
  for (u32 slot = blockIdx.x % blocksPerPart * blockDim.x + threadIdx.x; slot < slots; slot += blocksPerPart * blockDim.x) {
    histogram[slot] = {0, 0};
  }
}

// A thread keeps to one feature, and its neighbours have the next features of the same row. So a
// warp reads codes that lie together, and seldom adds to one slot twice, however few the bins are.
template <class Add>
__device__ void addRows(const Feature *features, FeatureGroup group, const unsigned char *__restrict__ codes,
                        const Sum *__restrict__ sums, const u32 *__restrict__ rows, u32 count, Add add) {
  constexpr u32 IN_FLIGHT = 4;
  const u32 lanes = blockDim.x / group.features, lane = threadIdx.x / group.features;
  if (lane >= lanes) return;
  const Feature &feature = features[group.firstFeature + threadIdx.x % group.features];
  const Column column = feature.column;
  const u32 firstSlot = feature.firstSlot - group.firstSlot;
#pragma unroll 1
  for (u32 i = lane; i < count; i += IN_FLIGHT * lanes) {
    u32 row[IN_FLIGHT], code[IN_FLIGHT];
    Sum sum[IN_FLIGHT];
#pragma unroll
    for (u32 k = 0; k < IN_FLIGHT; k++) row[k] = rows[min(i + k * lanes, count - 1)];
#pragma unroll
    for (u32 k = 0; k < IN_FLIGHT; k++) code[k] = codeOf(codes, column, row[k]), sum[k] = sums[row[k]];
#pragma unroll
    for (u32 k = 0; k < IN_FLIGHT; k++) {
      if (i + k * lanes < count && code[k] != column.bins) add(firstSlot + code[k], sum[k]);
    }
  }
}

// A block adds some rows of one node to the slots of one group of features. The host launches enough
// blocks for the most rows that the node could have, and those with none return.
extern "C" __global__ void __launch_bounds__(1024, 1)
    fill_histograms(const Step *step, const Job *jobs, const Feature *features, const FeatureGroup *groups,
                    const unsigned char *__restrict__ codes, const Sum *__restrict__ sums,
                    const u32 *__restrict__ order, Sum *histograms) {
  const FeatureGroup group = groups[blockIdx.x % step->groups];
  const u32 rowBlock = blockIdx.x / step->groups;
  const Job &job = jobs[jobOf<&Job::firstFillBlock>(jobs, step->jobs, rowBlock)];
  const u32 block = rowBlock - job.firstFillBlock, part = block >= job.smallerBlocks, side = sideOf(job, part);
  const u32 first = (block - part * job.smallerBlocks) * step->fillRows;
  if (first >= job.moved[side]) return;
  const u32 count = min(step->fillRows, job.moved[side] - first);
  const u32 *rows = order + job.target + side * job.moved[0] + first;
  Sum *histogram = histograms + u64(job.histograms[part]) * step->slots + group.firstSlot;

  // With fewer codes than slots, clearing and emptying shared memory would be most of the work.
  if (group.slots > step->sharedSlots || u64(count) * group.features < group.slots) {
    addRows(features, group, codes, sums, rows, count, [=](u32 slot, Sum sum) { addToGlobal(histogram + slot, sum); });
    return;
  }
  const SharedSums shared = {reinterpret_cast<u32 *>(sharedMemory), group.slots};
  shared.clear();
  __syncthreads();
  addRows(features, group, codes, sums, rows, count, [=](u32 slot, Sum sum) { shared.add(slot, sum); });
  __syncthreads();
  for (u32 slot = threadIdx.x; slot < group.slots; slot += blockDim.x) addToGlobal(histogram + slot, shared.read(slot));
}
