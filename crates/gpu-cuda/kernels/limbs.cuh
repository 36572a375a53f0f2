// Addition and subtraction of numbers whose limbs are spread over neighbouring threads.
#pragma once
#include "common.cuh"

// The carry flag lives from one of these to the next, so they are volatile and keep their order.
#define ADDITION(name, instruction)                                           \
  FN u32 name(u32 a, u32 b) {                                                 \
    u32 out;                                                                  \
    asm volatile(instruction " %0, %1, %2;" : "=r"(out) : "r"(a), "r"(b));    \
    return out;                                                               \
  }
#define PRODUCT(name, instruction)                                                        \
  FN u32 name(u32 a, u32 b, u32 c) {                                                      \
    u32 out;                                                                              \
    asm volatile(instruction " %0, %1, %2, %3;" : "=r"(out) : "r"(a), "r"(b), "r"(c));    \
    return out;                                                                           \
  }
ADDITION(add_cc, "add.cc.u32")
ADDITION(addc_cc, "addc.cc.u32")
ADDITION(addc, "addc.u32")
PRODUCT(mad_lo_cc, "mad.lo.cc.u32")
PRODUCT(madc_lo_cc, "madc.lo.cc.u32")
PRODUCT(madc_hi_cc, "madc.hi.cc.u32")

struct Radix32 {
  typedef u32 Limb;
  static constexpr int WIDTH = 32;
  static constexpr Limb FULL = 0xffffffff;

  // x += y + carry, for any carry if y is absent. Returns the carry out.
  template <int N> FN u32 add(Limb (&x)[N], const Limb *y, u32 carry) {
    if (y) {
      add_cc(carry, FULL);
      x[0] = addc_cc(x[0], y[0]);
    } else {
      x[0] = add_cc(x[0], carry);
    }
    UNROLL for (int k = 1; k < N; k++) x[k] = addc_cc(x[k], y ? y[k] : 0);
    return addc(0, 0);
  }
};

struct Radix52 {
  typedef u64 Limb;
  static constexpr int WIDTH = 52;
  static constexpr Limb FULL = (1ull << WIDTH) - 1;

  // As above. The limbs of x may be overfull.
  template <int N> FN u32 add(Limb (&x)[N], const Limb *y, u32 carry) {
    UNROLL for (int k = 0; k < N; k++) {
      Limb sum = x[k] + (y ? y[k] : 0) + carry;
      x[k] = sum & FULL;
      carry = sum >> WIDTH;
    }
    return carry;
  }
};

// Thread t of each group of THREADS holds LIMBS limbs, from limb t·LIMBS up.
template <class Radix, int THREADS, int LIMBS> struct Spread {
  typedef typename Radix::Limb Limb;
  typedef Limb Number[LIMBS];

  FN u32 place() { return threadIdx.x % THREADS; }

  // Lays x out in shared memory, where each thread of the group can read every limb.
  FN void share(Limb *stage, const Number &x) {
    __syncthreads();
    UNROLL for (int k = 0; k < LIMBS; k++) stage[place() * LIMBS + k] = x[k];
    __syncthreads();
  }

  // A bit for each thread of this group.
  FN u64 votes(bool vote) {
    u32 first = threadIdx.x % 32 - place();
    return __ballot_sync(WHOLE_WARP, vote) >> first & WHOLE_WARP >> (32 - THREADS);
  }

  // What the thread below holds, or zero.
  FN u32 from_below(u32 word) {
    u32 below = __shfl_up_sync(WHOLE_WARP, word, 1, THREADS);
    return place() ? below : 0;
  }

  // Passes each thread's carry bit up by look-ahead. Returns the carry out of the whole number.
  FN u32 ripple(Number &x, u32 carry) {
    Limb common = Radix::FULL;
    UNROLL for (int k = 0; k < LIMBS; k++) common &= x[k];
    u64 generate = votes(carry), propagate = votes(common == Radix::FULL);
    u64 carries = (2 * generate + propagate) ^ propagate;
    Radix::add(x, nullptr, carries >> place() & 1);
    return carries >> THREADS;
  }

  // x += y + carry. Returns the carry out.
  FN u32 add(Number &x, const Number &y, u32 carry = 0) {
    return ripple(x, Radix::add(x, y, place() ? 0 : carry));
  }

  // x -= y. Returns 1 if that needed no borrow.
  FN u32 subtract(Number &x, const Number &y) {
    Number complement;
    UNROLL for (int k = 0; k < LIMBS; k++) complement[k] = y[k] ^ Radix::FULL;
    return add(x, complement, 1);
  }

  FN void assign_if(Number &x, const Number &y, bool condition) {
    u32 mask = mask_if(condition);
    UNROLL for (int k = 0; k < LIMBS; k++) x[k] ^= keep(x[k] ^ y[k], mask);
  }

  // Subtracts m from x, with the word `top` above it, unless that is below m. Returns the new top.
  FN u32 reduce_once(Number &x, u32 top, const Number &m) {
    Number difference;
    UNROLL for (int k = 0; k < LIMBS; k++) difference[k] = x[k];
    top += subtract(difference, m);
    assign_if(x, difference, top != 0);
    return top - (top != 0);
  }
};
