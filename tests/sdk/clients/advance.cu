struct Step {
  int count;
  float size;
};

__constant__ float offset;

__global__ void advance(float* x, Step step, int times, double scale, bool enabled, const int* none) {
  if (enabled && none == nullptr) x[threadIdx.x] += step.count * step.size * times * scale * SIGN + offset;
}
