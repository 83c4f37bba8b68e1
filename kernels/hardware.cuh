// All that the kernels ask of the GPU itself. The tests' stand-in driver replaces this one file.
// Inline PTX does the work of cooperative_groups.h, which would add over a second to each compilation.
#pragma once

#include "complex.cuh"

#define GK_KERNEL(threads, resident_blocks, Arguments) \
  extern "C" __global__ void __launch_bounds__(threads, resident_blocks) gk_kernel(const Arguments arguments)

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
