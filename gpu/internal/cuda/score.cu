// Tree scoring in two steps: rank_* turns values into keys, and walk_* takes each row's keys
// through the trees. Package layout builds the arrays and describes their format.
#include "common.cuh"

// These mirror package layout.
constexpr int GROUP_TREES = 4;
constexpr u32 NARROW_SLOT_BITS = 8;
constexpr u32 TOP_BIT = 0x80000000u;
constexpr u32 MISSING_MEMBER = 1, FIRST_MEMBER = 2;
constexpr double ZERO_BAND = 1e-35f;
enum SlotKind : u32 { NUMERIC, ZERO_MISSING, CATEGORICAL };
struct alignas(16) Slot { u32 column, kind, firstEdge, edges; };
struct alignas(8) Group { u32 firstNode, depth; };
struct alignas(8) Tile { u32 firstNode, firstGroup; };
struct alignas(16) Output { double base; u32 firstTile, endTile; };

// Looking for an early end to the walk costs about as much as a step, so it is not done each level.
constexpr int LEVELS_PER_CHECK = 2;

template <class Value>
__device__ u32 countBelow(const Value *edges, u32 count, Value x) {
  u32 below = 0;
  while (count > 0) {
    const u32 half = count / 2;
    const bool above = edges[below + half] < x;
    below += above ? half + 1 : 0;
    count = above ? count - half - 1 : half;
  }
  return below;
}

// One thread makes the key of one row in one slot.
template <class Value>
__device__ void rank(const Value *__restrict__ columns, u32 *__restrict__ keys, u32 rows,
                     const Slot *__restrict__ slots, const Value *__restrict__ allEdges,
                     u32 keyShift, Value lowestCode) {
  const u32 rowBlocks = (rows + blockDim.x - 1) / blockDim.x;
  const u32 s = blockIdx.x / rowBlocks;
  const u32 row = blockIdx.x % rowBlocks * blockDim.x + threadIdx.x;
  if (row >= rows) return;

  const Slot slot = slots[s];
  const Value *edges = allEdges + slot.firstEdge;
  const Value x = columns[u64(slot.column) * rows + row];
  u32 key;
  if (slot.kind == CATEGORICAL) {
    const Value code = trunc(x);
    const u32 at = countBelow(edges, slot.edges, code);
    const bool known = x >= lowestCode && at < slot.edges && edges[at] == code;
    key = (x != x ? MISSING_MEMBER : known ? FIRST_MEMBER + at : 0) << keyShift;
  } else if (x != x || (slot.kind == ZERO_MISSING && fabs(x) <= Value(ZERO_BAND))) {
    key = TOP_BIT;
  } else {
    key = countBelow(edges, slot.edges, x) << keyShift;
  }
  keys[u64(s) * rows + row] = key;
}

// Walker takes one row through groups of trees. A narrow Node is 32 bits, and a wide one 64.
// Places are 32-bit counts of bytes, which saves arithmetic on every load.
template <class Node, bool Categories>
struct Walker {
  static constexpr u32 NODE_BYTES = sizeof(Node), NODE_BITS = 8 * NODE_BYTES;

  const char *nodes;
  const char *keys;  // the row's key in slot 0
  u32 keyStride, keyShift, slotBits, childMask;

  __device__ Node load(u32 at) const { return *reinterpret_cast<const Node *>(nodes + at); }

  __device__ u32 childDistance(Node node) const { return u32(node >> (slotBits + 1)) & childMask; }

  __device__ u32 step(u32 at, Node node) const {
    const u32 slot = u32(node) & ((1u << slotBits) - 1);
    const u32 key = *reinterpret_cast<const u32 *>(keys + Node(slot) * keyStride);
    at += childDistance(node) * NODE_BYTES;
    if (Categories && (node >> slotBits & 1)) {
      const u32 member = key >> keyShift;
      const Node setWord = load(at + (2 + member / NODE_BITS) * NODE_BYTES);
      return at + u32(setWord >> member % NODE_BITS & 1) * NODE_BYTES;
    }
    // A missing key is TOP_BIT alone: above every split, or zero once a missing-left split flips it.
    const u32 top = u32(node >> (NODE_BITS - 32));
    if ((key ^ (top & TOP_BIT)) > top) at += NODE_BYTES;
    return at;
  }

  // The trees of a group advance together, so that each one's loads hide the others' latency.
  // A leaf steps to itself, so extra steps do no harm.
  __device__ void findLeaves(Group group, u32 (&at)[GROUP_TREES]) const {
#pragma unroll
    for (int t = 0; t < GROUP_TREES; t++) at[t] = (group.firstNode + t) * NODE_BYTES;
#pragma unroll 1
    for (int levels = group.depth; levels > 0; levels -= LEVELS_PER_CHECK) {
      Node lastLevel = 0;
#pragma unroll
      for (int level = 1; level <= LEVELS_PER_CHECK; level++) {
#pragma unroll
        for (int t = 0; t < GROUP_TREES; t++) {
          const Node node = load(at[t]);
          if (level == LEVELS_PER_CHECK) lastLevel |= node;
          at[t] = step(at[t], node);
        }
      }
      if (childDistance(lastLevel) == 0) break;
    }
  }
};

// One thread sums one output of one row, in tree order, which makes the result exact. Narrow
// nodes pass through shared memory a tile at a time. Wide ones are read in place.
template <class Node, class Sum, bool Categories>
__device__ void walk(const u32 *__restrict__ keys, double *__restrict__ margins, u32 rows,
                     const Output *__restrict__ outputs, u32 outputCount,
                     const Tile *__restrict__ tiles, const Group *__restrict__ groups,
                     const Node *__restrict__ nodes, const Sum *__restrict__ values,
                     u32 tileWords, u32 sharedSlots, u32 keyShift, u32 wideSlotBits, u32 childMask) {
  constexpr bool narrow = sizeof(Node) == 4;
  const u32 rowBlocks = (rows + blockDim.x - 1) / blockDim.x;
  const u32 o = blockIdx.x / rowBlocks;
  const u32 ownRow = blockIdx.x % rowBlocks * blockDim.x + threadIdx.x;
  // Threads past the end repeat the last row, as they must still load tiles and reach barriers.
  const u32 row = ownRow < rows ? ownRow : rows - 1;

  // Shared memory holds a tile, then keys slot by slot, so that a thread's keys lie in one bank.
  u32 *sharedKeys = reinterpret_cast<u32 *>(sharedMemory) + tileWords + threadIdx.x;
  for (u32 s = 0; s < sharedSlots; s++) sharedKeys[s * blockDim.x] = keys[u64(s) * rows + row];

  const bool keysShared = narrow || sharedSlots > 0;
  Walker<Node, Categories> walker = {
      reinterpret_cast<const char *>(sharedMemory),
      reinterpret_cast<const char *>(keysShared ? sharedKeys : keys + row),
      4 * (keysShared ? blockDim.x : rows), keyShift, narrow ? NARROW_SLOT_BITS : wideSlotBits, childMask};

  const Output output = outputs[o];
  Sum sum = Sum(output.base);
  // A group's leaves are added after the next group's walk, by when they have arrived.
  // Adding -0 changes no number.
  Sum pending[GROUP_TREES];
#pragma unroll
  for (int t = 0; t < GROUP_TREES; t++) pending[t] = Sum(-0.0);

  for (u32 i = output.firstTile; i < output.endTile; i++) {
    const Tile tile = tiles[i], next = tiles[i + 1];
    if (narrow) {
      const Chunk *source = reinterpret_cast<const Chunk *>(nodes + tile.firstNode);
      const u32 chunks = (next.firstNode - tile.firstNode) / 4;
      __syncthreads();
      for (u32 c = threadIdx.x; c < chunks; c += blockDim.x) sharedMemory[c] = source[c];
      __syncthreads();
    } else {
      walker.nodes = reinterpret_cast<const char *>(nodes + tile.firstNode);
    }
    const Sum *tileValues = values + tile.firstNode;
#pragma unroll 1
    for (u32 g = tile.firstGroup; g < next.firstGroup; g++) {
      u32 at[GROUP_TREES];
      walker.findLeaves(groups[g], at);
#pragma unroll
      for (int t = 0; t < GROUP_TREES; t++) {
        sum += pending[t];
        pending[t] = tileValues[at[t] / u32(sizeof(Node))];
      }
    }
  }
#pragma unroll
  for (int t = 0; t < GROUP_TREES; t++) sum += pending[t];
  if (ownRow < rows) margins[u64(row) * outputCount + o] = sum;
}

#define RANK_KERNEL(name, Value)                                                                 \
  extern "C" __global__ void name(const Value *columns, u32 *keys, u32 rows, const Slot *slots,  \
                                  const Value *edges, u32 keyShift, double lowestCode) {         \
    rank(columns, keys, rows, slots, edges, keyShift, Value(lowestCode));                        \
  }

#define WALK_KERNEL(name, Node, Sum, Categories)                                                 \
  extern "C" __global__ void name(const u32 *keys, double *margins, u32 rows,                    \
                                  const Output *outputs, u32 outputCount, const Tile *tiles,     \
                                  const Group *groups, const Node *nodes, const Sum *values,     \
                                  u32 tileWords, u32 sharedSlots, u32 keyShift, u32 slotBits,    \
                                  u32 childMask) {                                               \
    walk<Node, Sum, Categories>(keys, margins, rows, outputs, outputCount, tiles, groups, nodes, \
                                values, tileWords, sharedSlots, keyShift, slotBits, childMask);  \
  }

RANK_KERNEL(rank_float32, float)
RANK_KERNEL(rank_float64, double)
WALK_KERNEL(walk_numeric_float32, u32, float, false)
WALK_KERNEL(walk_numeric_float64, u32, double, false)
WALK_KERNEL(walk_narrow_float32, u32, float, true)
WALK_KERNEL(walk_narrow_float64, u32, double, true)
WALK_KERNEL(walk_wide_float32, u64, float, true)
WALK_KERNEL(walk_wide_float64, u64, double, true)
