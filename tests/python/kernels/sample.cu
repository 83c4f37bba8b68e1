// The kernels that the tests of modules call.
#ifndef DYNAMIC_SHARED
#define DYNAMIC_SHARED(name) extern __shared__ float name[]
#endif

enum { kTile = 16 };

// c = a b, for a of `rows` by `inner` and b of `inner` by `columns`.
__global__ void matrixMul(float* c, const float* a, const float* b, int rows, int inner, int columns) {
  __shared__ float from_a[kTile][kTile];
  __shared__ float from_b[kTile][kTile];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = blockIdx.y * kTile + y;
  const int column = blockIdx.x * kTile + x;
  float sum = 0;
  for (int start = 0; start < inner; start += kTile) {
    from_a[y][x] = row < rows && start + x < inner ? a[row * inner + start + x] : 0;
    from_b[y][x] = column < columns && start + y < inner ? b[(start + y) * columns + column] : 0;
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += from_a[y][k] * from_b[k][x];
    __syncthreads();
  }
  if (row < rows && column < columns) c[row * columns + column] = sum;
}

__global__ void scale(float* x, int n, float factor) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= factor;
}

extern "C" __global__ void axpy(float* y, const float* x, float a, int n) {
  if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
}

__global__ void which(int* out, int) { *out = 1; }
__global__ void which(int* out, float) { *out = 2; }
__global__ void which(int* out, double) { *out = 3; }
__global__ void which(int* out, const double*) { *out = 4; }

namespace left {
__global__ void mark(int* out) { *out = -1; }
__global__ void only(int* out) { *out = 7; }
}  // namespace left

namespace right {
__global__ void mark(int* out) { *out = 1; }
}  // namespace right

template <class T, int Step = 1>
__global__ void ramp(T* out) {
  out[threadIdx.x] = threadIdx.x * Step;
}
template __global__ void ramp<float, 256>(float*);

struct Pair {
  int count;
  float weight;
};

struct Padded {
  char tag;
  double value;
};

enum Mode { kOff, kOn, kAutomatic };

__global__ void unpack(int* out, int4 v) { out[0] = v.x, out[1] = v.y, out[2] = v.z, out[3] = v.w; }

__global__ void records(double* out, Pair pair, Padded padded, const Pair* table, Mode mode) {
  out[0] = pair.count * pair.weight, out[1] = padded.tag + padded.value;
  out[2] = table[1].count * table[1].weight, out[3] = mode;
}

__global__ void numbers(double* out, bool a, signed char b, unsigned short c, long long d,
                        unsigned long long e, float2 f, const int* none) {
  out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e, out[5] = f.x, out[6] = f.y,
  out[7] = none == nullptr;
}

__global__ void sum_vectors(int* out, const int4* v) { *out = v->x + v->y + v->z + v->w; }

__global__ void write_then_read(int* first, const int* second, int* out) {
  first[1] = 42;
  *out = second[0];
}

__global__ void reverse(float* x, int n) {
  DYNAMIC_SHARED(held);
  for (int i = threadIdx.x; i < n; i += blockDim.x) held[i] = x[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = held[n - 1 - i];
}

__constant__ float coefficients[3];
__device__ int calls;

template <class T>
__global__ void polynomial(T* x) {
  *x = coefficients[0] + *x * (coefficients[1] + *x * coefficients[2]);
  ++calls;
}
template __global__ void polynomial<float>(float*);
