// All that the kernels ask of the GPU itself. The tests' stand-in driver replaces this one file.
// Inline PTX does the work of cooperative_groups.h, which would add over a second to each compilation.
#pragma once

#include "kernels/common/complex.cuh"

#define GK_KERNEL(threads, resident_blocks, Arguments) \
  extern "C" __global__ void __launch_bounds__(threads, resident_blocks) gk_kernel(const Arguments arguments)

// A general kernel passes its argument to other functions, and must not copy it to do so.
#define GK_GENERAL_KERNEL(name, threads, resident_blocks, Arguments)     \
  extern "C" __global__ void __launch_bounds__(threads, resident_blocks) \
      name(const __grid_constant__ Arguments arguments)

namespace gk::kernels {

/// Opaque to the optimiser, which would otherwise keep one step's addresses and twiddles in registers for
/// a later step, and spill.
GK_INLINE unsigned thread_index(unsigned threads) {
  unsigned index;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
  __builtin_assume(index < threads);
  return index;
}

GK_INLINE unsigned block_index() { return blockIdx.x; }

GK_INLINE unsigned block_count() { return gridDim.x; }

GK_INLINE void* shared_memory() {
  extern __shared__ __align__(16) unsigned char memory[];
  return memory;
}

GK_INLINE void block_barrier() { __syncthreads(); }

// All the threads of a block call the next three together, as the stand-in driver needs.

GK_INLINE void warp_barrier() { __syncwarp(); }

/// The value of the lane that is `distance` below this one, or else its own.
template <class T>
GK_INLINE T from_lane_below(T value, unsigned distance) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof value);
  GK_UNROLL
  for (unsigned& word : words) word = __shfl_up_sync(~0U, word, distance);
  memcpy(&value, words, sizeof value);
  return value;
}

/// A bit for each lane that has this byte. The instruction that does it at once is slow for many values.
GK_INLINE unsigned lanes_with(unsigned byte) {
  unsigned lanes = ~0U;
  GK_UNROLL
  for (unsigned bit = 1; bit < 256; bit *= 2) {
    unsigned alike;
    asm volatile("{.reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0;}"
                 : "=r"(alike)
                 : "r"(byte & bit));
    lanes &= alike;
  }
  return lanes;
}

GK_INLINE unsigned count_bits(unsigned bits) { return __popc(bits); }

/// Must come first in a kernel that `overlaps`: one that the GPU may start as the blocks of the one before it
/// end, which hides most of the time that a launch takes.
GK_INLINE void await_earlier_kernels([[maybe_unused]] bool overlaps) {
#if __CUDA_ARCH__ >= 900
  if (overlaps) asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Before Volta a thread can only spin.
GK_INLINE void doze([[maybe_unused]] unsigned nanoseconds) {
#if __CUDA_ARCH__ >= 700
  __nanosleep(nanoseconds);
#endif
}

GK_INLINE void pass_time(Int64 nanoseconds) {
  const auto now = []() GK_LAMBDA {
    Int64 time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  for (const Int64 end = now() + nanoseconds; now() < end;) doze(1000);
}

/// One thread of each block calls this. The last to do so sees what the others wrote before they did, and
/// leaves the count at zero again.
GK_INLINE bool is_last_block(unsigned* count) {
  __threadfence();
  const bool last = atomicInc(count, gridDim.x - 1) == gridDim.x - 1;
  if (last) __threadfence();
  return last;
}

/// Returns what the count was.
GK_INLINE unsigned count_up(unsigned* count, unsigned amount = 1) { return atomicAdd(count, amount); }

/// For float, double, unsigned and unsigned long long.
template <class T>
GK_INLINE void add_atomically(T* address, T value) {
  atomicAdd(address, value);
}

#if __CUDA_ARCH__ < 600
GK_INLINE void add_atomically(double* address, double value) {
  auto* const bits = reinterpret_cast<unsigned long long*>(address);
  for (unsigned long long seen = *bits, before = ~seen; seen != before;) {
    before = seen;
    seen = atomicCAS(bits, before, __double_as_longlong(__longlong_as_double(before) + value));
  }
}
#endif

/// Counts up after the writes that this thread has made, or has waited for at a barrier.
GK_INLINE void publish(unsigned* count) {
#if __CUDA_ARCH__ >= 700
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(count) : "memory");
#else
  __threadfence();
  atomicAdd(count, 1);
#endif
}

/// Waits until `target` blocks have published, and then sees their writes.
GK_INLINE void await_count(const unsigned* count, unsigned target) {
  for (;;) {
    unsigned seen;
#if __CUDA_ARCH__ >= 700
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(count) : "memory");
#else
    seen = *static_cast<const volatile unsigned*>(count);
    __threadfence();
#endif
    if (seen >= target) return;
    doze(100);
  }
}

GK_INLINE void cluster_barrier() {
  asm volatile("barrier.cluster.arrive.aligned;\n\tbarrier.cluster.wait.aligned;" ::: "memory");
}

/// Waits for the cluster's blocks to get here, without ordering their memory accesses.
GK_INLINE void cluster_rendezvous() {
  asm volatile("barrier.cluster.arrive.relaxed.aligned;\n\tbarrier.cluster.wait.aligned;" ::: "memory");
}

/// Where element `slot` of the shared memory of the cluster's block `rank` is.
template <class T>
GK_INLINE unsigned cluster_address(unsigned rank, unsigned slot) {
  unsigned base;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(base)
      : "r"(static_cast<unsigned>(__cvta_generic_to_shared(shared_memory()))), "r"(rank));
  return base + slot * static_cast<unsigned>(sizeof(Complex<T>));
}

template <class T>
GK_INLINE Complex<T> cluster_load(unsigned rank, unsigned slot) {
  const unsigned address = cluster_address<T>(rank, slot);
  Complex<T> value;
  if constexpr (sizeof(T) == 4) {
    asm volatile("ld.shared::cluster.v2.f32 {%0, %1}, [%2];" : "=f"(value.re), "=f"(value.im) : "r"(address));
  } else {
    asm volatile("ld.shared::cluster.v2.f64 {%0, %1}, [%2];" : "=d"(value.re), "=d"(value.im) : "r"(address));
  }
  return value;
}

template <class T>
GK_INLINE void cluster_store(unsigned rank, unsigned slot, Complex<T> value) {
  const unsigned address = cluster_address<T>(rank, slot);
  if constexpr (sizeof(T) == 4) {
    asm volatile("st.shared::cluster.v2.f32 [%0], {%1, %2};" ::"r"(address), "f"(value.re), "f"(value.im));
  } else {
    asm volatile("st.shared::cluster.v2.f64 [%0], {%1, %2};" ::"r"(address), "d"(value.re), "d"(value.im));
  }
}

/// From Ampere on, the copy takes no register and the thread does not wait for it.
template <class T>
GK_INLINE void start_copy_to_shared(T* to, const T* from) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(to))),
      "l"(from), "n"(sizeof(T)));
#else
  *to = __ldg(from);
#endif
}

/// Waits for this thread's copies.
GK_INLINE void finish_copies_to_shared() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

GK_INLINE float texture_fetch(Int64 texture, float x, float y) { return tex2D<float>(texture, x, y); }

GK_INLINE float texture_fetch(Int64 texture, float x, float y, float z) {
  return tex3D<float>(texture, x, y, z);
}

/// The built-in type of each size, which the cache-control intrinsics take.
char word_of(char (*)[1]);
short word_of(char (*)[2]);
float word_of(char (*)[4]);
float2 word_of(char (*)[8]);
double2 word_of(char (*)[16]);

template <class T>
using Word = decltype(word_of(static_cast<char (*)[sizeof(T)]>(nullptr)));

template <Caching Policy, class T>
GK_INLINE T load_global(const T* address) {
  if constexpr (Policy == Caching::normal) {
    return *address;
  } else {
    const auto* source = reinterpret_cast<const Word<T>*>(address);
    const auto word = Policy == Caching::constant ? __ldg(source) : __ldcs(source);
    T value;
    memcpy(&value, &word, sizeof value);
    return value;
  }
}

/// A load that gives zero where the condition fails. It has no branch and no side effect, so the compiler may
/// move it, and joins two that are alike. Its address must come from thread_index(), which keeps it after
/// await_earlier_kernels().
template <class T>
GK_INLINE T load_if(bool condition, const T* address) {
  unsigned long long words[2] = {};
  static_assert(sizeof(T) <= sizeof words);
  const unsigned wanted = condition;
#define GK_LOAD_IF(type, registers)                                                      \
  asm("{.reg .pred p; setp.ne.u32 p, %3, 0; @p ld.global." type " " registers ", [%2];}" \
      : "+l"(words[0]), "+l"(words[1])                                                   \
      : "l"(address), "r"(wanted))
  if constexpr (sizeof(T) == 1) GK_LOAD_IF("u8", "%0");
  if constexpr (sizeof(T) == 2) GK_LOAD_IF("u16", "%0");
  if constexpr (sizeof(T) == 4) GK_LOAD_IF("u32", "%0");
  if constexpr (sizeof(T) == 8) GK_LOAD_IF("u64", "%0");
  if constexpr (sizeof(T) == 16) GK_LOAD_IF("v2.u64", "{%0, %1}");
#undef GK_LOAD_IF
  T value;
  memcpy(&value, words, sizeof value);
  return value;
}

/// Makes the compiler work a value out here, though nothing uses it yet.
template <class T>
GK_INLINE void keep(T value) {
  unsigned word = 0;
  memcpy(&word, &value, sizeof value < sizeof word ? sizeof value : sizeof word);
  asm volatile("" ::"r"(word));
}

/// Marks a branch that few elements take. What depends on the result is not moved out of it.
GK_INLINE int rarely(int value) {
  asm volatile("// rarely" : "+r"(value));
  return value;
}

template <Caching Policy, class T>
GK_INLINE void store_global(T* address, T value) {
  if constexpr (Policy == Caching::normal) {
    *address = value;
  } else {
    Word<T> word;
    memcpy(&word, &value, sizeof word);
    __stcs(reinterpret_cast<Word<T>*>(address), word);
  }
}

}  // namespace gk::kernels
