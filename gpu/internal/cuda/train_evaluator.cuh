// The twin of internal/trees/split, operation for operation. It must be compiled so that no product is
// fused with a sum, which gpu/scripts/ptx checks.
#pragma once
#include "train_records.cuh"

struct RealSums { double grad, hess; };

// Rounds to the 24 bits of a float, ties to even, but keeps the range of a double.
__device__ inline double single(double x) {
  constexpr int DROPPED = 29;
  const u64 bits = __double_as_longlong(x);
  return __longlong_as_double((bits + (1ull << (DROPPED - 1)) - 1 + (bits >> DROPPED & 1)) >> DROPPED << DROPPED);
}

struct Evaluator {
  const Step &rules;

  __device__ RealSums real(Sum s) const { return {double(s.grad) * rules.gradUnit, double(s.hess) * rules.hessUnit}; }

  __device__ double unboundedWeight(RealSums s) const {
    double size = fabs(s.grad) - rules.alpha;
    if (!(size > 0 && s.hess > 0)) return 0;
    size /= s.hess + rules.lambda;
    if (rules.maxDeltaStep > 0 && size > rules.maxDeltaStep) size = rules.maxDeltaStep;
    return copysign(single(size), -s.grad);
  }

  __device__ double weight(RealSums s, const Leaf &leaf) const {
    const double w = unboundedWeight(s);
    return w < leaf.low ? leaf.low : w > leaf.high ? leaf.high : w;
  }

  __device__ double score(RealSums s, double w) const {
    return single(-(2 * s.grad * w + (s.hess + rules.lambda) * single(w * w) + 2 * rules.alpha * fabs(w)));
  }

  __device__ bool allows(double hess) const { return hess > 0 && hess >= rules.minChildWeight; }

  // Returns 0 for a split that is not allowed, or not worth making.
  __device__ double gain(const Leaf &leaf, Sum leftSum, int direction) const {
    const RealSums left = real(leftSum), right = real(leaf.sum - leftSum);
    if (!allows(left.hess) || !allows(right.hess)) return 0;
    const double l = weight(left, leaf), r = weight(right, leaf);
    if ((direction > 0 && l > r) || (direction < 0 && l < r)) return 0;
    const double gain = single(single(score(left, l) + score(right, r)) - leaf.score);
    return gain > rules.gainToBeat && gain <= 0x1.fffffffffffffp1023 ? gain : 0;
  }
};
