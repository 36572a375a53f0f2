// Classes: 512 1024 1536 2048 3072 4096
//
// Montgomery products of 52-bit limbs on double-precision FMA, after Emmart, Zheng and Weems,
// "Faster Modular Exponentiation using Double Precision Floating Point Arithmetic on the GPU".
#include "machine.cuh"

struct Dpf {
  typedef Radix52 Radix;
  // R = 2^(52·ROWS) is at least 2^(BITS + 2), so products need no final subtraction.
  static constexpr int LIMBS = (BITS + 2 + 52 * THREADS - 1) / (52 * THREADS);
  static constexpr int ROWS = THREADS * LIMBS;
  static_assert(LIMBS <= 15, "a column, of up to (4·LIMBS + 2)·2^52, stays within ±2^58");
  typedef Spread<Radix, THREADS, LIMBS> Group;
  typedef u64 Number[LIMBS];

  // How a product is cut. The FMAs add a constant that fixes each half's exponent, so a half's bits
  // are its value plus a tag.
  enum Cut {
    SKIPPED,
    // From 0 to 2^104.
    UNSIGNED,
    // Within ±2^102.
    SIGNED,
    // The same, cut at bit 51. The halves are then those of twice the product.
    DOUBLED,
  };

  static constexpr u64 LOW_TAG = 0x433ull << 52, HALF = 1ull << 51;

  FN constexpr u64 low_tag(Cut cut) {
    return cut == SKIPPED ? 0 : cut == DOUBLED ? 0x432ull << 52 : LOW_TAG;
  }

  FN constexpr u64 high_tag(Cut cut) {
    return cut == SKIPPED ? 0 : low_tag(cut) + (52ull << 52) + (cut == UNSIGNED ? 0 : HALF);
  }

  // That of limb k of each thread, times digit `row`. In a square, two limbs at different places
  // in their threads meet in one row only, so all threads skip the same products.
  template <bool SQUARE> FN constexpr Cut cut_of(int row, int k) {
    return !SQUARE ? UNSIGNED : k < row % LIMBS ? SKIPPED : k == row % LIMBS ? SIGNED : DOUBLED;
  }

  // The tags that a column gathers from this row on, on its way from place k down to place 0.
  template <bool SQUARE> FN constexpr u64 tags(int row, int k) {
    u64 sum = 0;
    UNROLL for (int place = 0; place < LIMBS; place++) {
      int then = row + k - place;
      if (place <= k) sum += low_tag(cut_of<SQUARE>(then, place)) + low_tag(UNSIGNED);
      if (place < k) sum += high_tag(cut_of<SQUARE>(then - 1, place)) + high_tag(UNSIGNED);
    }
    return sum;
  }

  double modulus[LIMBS];
  u64 inverse;

  // For a limb of up to 2^52. An addition is faster than the conversion instruction.
  FN u64 to_double(u64 limb, double bias = 0) {
    return __double_as_longlong(__longlong_as_double(limb + LOW_TAG) - (0x1p52 + bias));
  }

  METHOD void set_modulus(const Number &m) {
    UNROLL for (int k = 0; k < LIMBS; k++) modulus[k] = __longlong_as_double(to_double(m[k]));
    inverse = negated_inverse(m[0]);
  }

  METHOD void get_modulus(Number &m) const {
    UNROLL for (int k = 0; k < LIMBS; k++) {
      m[k] = __double_as_longlong(modulus[k] + 0x1p52) - LOW_TAG;
    }
  }

  // Adds both halves of x·y, tags and all. Each sum is positive, so it is rounded down.
  FN void add_product(u64 *columns, double x, double y, Cut cut) {
    if (cut == SKIPPED) return;
    double offset = cut == UNSIGNED ? 0x1p104 : cut == SIGNED ? 0x1.8p104 : 0x1.8p103;
    double unit = cut == DOUBLED ? 0x1p51 : 0x1p52;
    double high = __fma_rz(x, y, offset), low = __fma_rz(x, y, (offset + unit) - high);
    columns[0] += __double_as_longlong(low);
    columns[1] += __double_as_longlong(high);
  }

  // From the doubles x and y to the signed columns of x·y/R.
  template <bool SQUARE> METHOD void columns(Number &x, const u64 *y) const {
    constexpr int ROWS_PER_PASS = SQUARE ? LIMBS : 2;
    u64 sum[LIMBS + 1];
    UNROLL for (int k = 0; k < LIMBS; k++) sum[k] = -tags<SQUARE>(0, k);
    ROLLED for (const u64 *end = y + ROWS; y != end; y += ROWS_PER_PASS) {
      UNROLL for (int i = 0; i < ROWS_PER_PASS; i++) {
        // Two digits are one load, where every pass starts at an even one.
        const ulonglong2 *pairs = (const ulonglong2 *)y;
        ulonglong2 pair = ROWS_PER_PASS % 2 ? ulonglong2{y[i], y[i]} : pairs[i / 2];
        double digit = __longlong_as_double(i % 2 ? pair.y : pair.x);
        sum[LIMBS] = -tags<SQUARE>(i, LIMBS);
        UNROLL for (int k = 0; k < LIMBS; k++) {
          add_product(sum + k, digit, __longlong_as_double(x[k]), cut_of<SQUARE>(i, k));
        }
        u64 tagged = __shfl_sync(WHOLE_WARP, sum[0] * inverse & Radix::FULL | LOW_TAG, 0, THREADS);
        double quotient = __longlong_as_double(tagged) - 0x1p52;
        UNROLL for (int k = 0; k < LIMBS; k++) add_product(sum + k, quotient, modulus[k], UNSIGNED);
        // The top thread wraps round to the lowest, which has just made its low bits zero.
        sum[LIMBS] += __shfl_sync(WHOLE_WARP, sum[0] & Radix::FULL, threadIdx.x + 1, THREADS);
        sum[1] += (long long)sum[0] >> 52;
        UNROLL for (int k = 0; k < LIMBS; k++) sum[k] = sum[k + 1];
      }
    }
    UNROLL for (int k = 0; k < LIMBS; k++) x[k] = sum[k] + tags<SQUARE>(0, k);
  }

  // From columns that are not negative to limbs, less the carry out of the top. A thread's second
  // limb may come out as 2^52, which the products allow.
  FN void carry(Number &x) {
    x[0] += Group::from_below(Radix::add(x, nullptr, 0));
    x[1] += x[0] >> 52;
    x[0] &= Radix::FULL;
  }

  // x = x·y/R.
  METHOD void multiply(Number &x, Number &y, u64 *stage) const {
    UNROLL for (int k = 0; k < LIMBS; k++) x[k] = to_double(x[k]), y[k] = to_double(y[k]);
    Group::share(stage, y);
    columns<false>(x, stage);
    carry(x);
  }

  // Twice a product of limbs fits one cut only if they are within ±2^51. So each limb is held with
  // 2^51 added, which also keeps the top one from overflowing.
  METHOD void square(Number &x, u32 times, u64 *stage) const {
    UNROLL for (int k = 0; k < LIMBS; k++) x[k] += HALF;
    carry(x);
    ROLLED do {
      UNROLL for (int k = 0; k < LIMBS; k++) x[k] = to_double(x[k], HALF);
      Group::share(stage, x);
      columns<true>(x, stage);
      // Each column borrows 2^58 from the next, and so is positive. That adds 64·R.
      u64 offset = (1ull << 58) - 64 + (--times ? HALF : 0);
      UNROLL for (int k = 0; k < LIMBS; k++) x[k] += offset;
      x[0] += Group::place() ? 0 : 64;
      carry(x);
    } while (times);
    // With no bias, the last R may still be waiting in a second limb.
    Group::ripple(x, Radix::add(x, nullptr, 0));
  }
};

extern "C" __global__ void __launch_bounds__(32)
    run(u64 *memory, const __grid_constant__ Program program) {
  Machine<Dpf>::start(memory, program);
}
