// A file as people write them: host headers, a kernel, and host functions that launch it.
#include <cstdio>
#include <cstring>
#include <vector>

namespace {
__global__ void square(float* x) { x[threadIdx.x] *= x[threadIdx.x]; }
}  // namespace

template <class T>
__global__ void fill(T* x, T value) {
  x[threadIdx.x] = value;
}

void square_on_device(float* x, int n) { square<<<1, n>>>(x); }

extern "C" int square_on_host(float* x, int n) {
  float* copy = nullptr;
  cudaMalloc(&copy, n * sizeof *x);
  cudaMemcpy(copy, x, n * sizeof *x, cudaMemcpyHostToDevice);
  square_on_device(copy, n);
  cudaMemcpy(x, copy, n * sizeof *x, cudaMemcpyDeviceToHost);
  cudaFree(copy);
  return cudaGetLastError();
}

namespace maths {
void negate(float* x, int n) {
  for (int i = 0; i < n; ++i) x[i] = -x[i];
}

void negate(double* x, int n) {
  for (int i = 0; i < n; ++i) x[i] = -x[i];
}
}  // namespace maths

double mean(const std::vector<double>& values) { return values.empty() ? 0 : values[0]; }

double half_of(int n) { return n / 2.0; }

extern "C" float dot(const float* x, const float* y, size_t n) {
  float sum = 0;
  for (size_t i = 0; i < n; ++i) sum += x[i] * y[i];
  return sum;
}

extern "C" short minus_length(const char* text) { return -static_cast<short>(std::strlen(text)); }

// More of each kind than any calling convention has registers for.
void spill(double* out, int a, float b, long c, double d, short e, float f, int g, double h, int i, float j,
           int k, double l, int m, float n, signed char o, double p, unsigned q, float r, double s) {
  const double all[] = {1. * a, b, 1. * c, d, 1. * e, f, 1. * g, h, 1. * i, j,
                        1. * k, l, 1. * m, n, 1. * o, p, 1. * q, r, s};
  std::memcpy(out, all, sizeof all);
}
