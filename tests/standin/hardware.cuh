// Takes the place of kernels/common/hardware.cuh when the stand-in driver compiles a kernel for the host.
#pragma once

#include "kernels/common/complex.cuh"
#include "thread_state.hpp"

#define GK_GENERAL_KERNEL(name, threads, resident_blocks, Arguments)                   \
  static void name##_body(const Arguments& arguments);                                 \
  extern "C" void name(const void* arguments, const gk::standin::ThreadState* state) { \
    if (state == nullptr) return gk::standin::tell_size(arguments, sizeof(Arguments)); \
    gk::kernels::running = state;                                                      \
    name##_body(*static_cast<const Arguments*>(arguments));                            \
  }                                                                                    \
  static void name##_body(const Arguments& arguments)

#define GK_KERNEL(...) GK_GENERAL_KERNEL(gk_kernel, __VA_ARGS__)

namespace gk::kernels {

static const standin::ThreadState* running;

inline unsigned thread_index(unsigned /*threads*/) { return running->thread; }

inline unsigned block_index() { return running->block; }

inline unsigned block_count() { return running->blocks; }

inline void* shared_memory() { return running->shared; }

inline void block_barrier() { running->wait(standin::Barrier::block); }

inline void warp_barrier() { block_barrier(); }

/// Gives what `look` makes of the values of this thread's warp.
template <class T, class Look>
auto across_warp(T value, Look look) {
  static T shown[1024];
  shown[running->thread] = value;
  warp_barrier();
  const auto result = look(shown + running->thread / 32 * 32, running->thread % 32);
  warp_barrier();
  return result;
}

template <class T>
T from_lane_below(T value, unsigned distance) {
  return across_warp(
      value, [=](const T* lanes, unsigned own) { return lanes[own < distance ? own : own - distance]; });
}

inline unsigned lanes_with(unsigned byte) {
  return across_warp(byte, [=](const unsigned* lanes, unsigned /*own*/) {
    unsigned same = 0;
    for (unsigned lane = 0; lane < 32; ++lane) same |= (lanes[lane] == byte ? 1U : 0U) << lane;
    return same;
  });
}

inline unsigned count_bits(unsigned bits) { return __builtin_popcount(bits); }

inline void await_earlier_kernels(bool /*overlaps*/) {}

inline void pass_time(Int64 /*nanoseconds*/) {}

inline bool is_last_block(unsigned* count) { return (*count = (*count + 1) % block_count()) == 0; }

inline unsigned count_up(unsigned* count, unsigned amount = 1) { return (*count += amount) - amount; }

inline void publish(unsigned* count) { ++*count; }

/// Blocks run one at a time here, as on a GPU that has room for no more, so one that had to wait would hang.
inline void await_count(const unsigned* count, unsigned target) {
  if (*count != target) __builtin_trap();
}

inline void cluster_barrier() { running->wait(standin::Barrier::cluster); }

inline void cluster_rendezvous() { cluster_barrier(); }

template <class T>
Complex<T> cluster_load(unsigned rank, unsigned slot) {
  return static_cast<Complex<T>*>(running->cluster_shared[rank])[slot];
}

template <class T>
void cluster_store(unsigned rank, unsigned slot, Complex<T> value) {
  static_cast<Complex<T>*>(running->cluster_shared[rank])[slot] = value;
}

/// A GPU faults on an address that is not aligned to the whole value.
template <class T>
T* aligned(T* address) {
  if (reinterpret_cast<unsigned long long>(address) % sizeof(T) != 0) __builtin_trap();
  return address;
}

template <Caching, class T>
T load_global(const T* address) {
  return *aligned(address);
}

template <class T>
T load_if(bool condition, const T* address) {
  static_assert(sizeof(T) <= 16, "a GPU loads at most 16 bytes at once");
  return condition ? *aligned(address) : T{};
}

template <class T>
void add_atomically(T* address, T value) {
  *aligned(address) += value;
}

template <class T>
void keep(T /*value*/) {}

inline int rarely(int value) { return value; }

template <Caching, class T>
void store_global(T* address, T value) {
  *aligned(address) = value;
}

template <class T>
void start_copy_to_shared(T* to, const T* from) {
  *to = *from;
}

inline void finish_copies_to_shared() {}

inline float texture_fetch(Int64 texture, float x, float y, float z = 0.5F) {
  const auto* source = reinterpret_cast<const standin::Texture*>(texture);
  return source->fetch(source, x, y, z);
}

}  // namespace gk::kernels
