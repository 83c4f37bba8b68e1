/* Checks transforms on the default device against direct sums.
 * On Windows, -DLOAD_FROM=L"PATH" has it open that DLL by itself, with nothing linked. */
#include <gk/gk.h>
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef LOAD_FROM
#include <windows.h>
#define FUNCTION(name) ((__typeof__(&name))(void (*)(void))GetProcAddress(LoadLibraryW(LOAD_FROM), #name))
#else
#define FUNCTION(name) name
#endif

#define CALL(name, ...)                                   \
  if (FUNCTION(name)(__VA_ARGS__) != GK_OK) {             \
    printf("%s: %s\n", #name, FUNCTION(gk_last_error)()); \
    exit(1);                                              \
  }

/* Enough rows for several threads. */
enum { ROWS = 500, LENGTH = 360 };

static double input[ROWS][LENGTH][2];
static double output[ROWS][LENGTH][2];

static void transform(gk_context* context) {
  /* As from a release whose struct ended after the norm. What lies beyond would be refused. */
  const gk_fft_options options = {offsetof(gk_fft_options, type), GK_NORM_FORWARD, -1, -1, -1, -1};
  const int64_t shape[] = {ROWS, LENGTH};
  gk_fft_plan* plan = NULL;
  gk_buffer* from = NULL;
  gk_buffer* on_device = NULL;
  gk_buffer* to = NULL;
  CALL(gk_fft_plan_create, context, GK_FFT, GK_COMPLEX128, 2, shape, 1, NULL, NULL, &options, &plan)
  CALL(gk_buffer_wrap, context, GK_MEMORY_HOST, input, GK_COMPLEX128, 2, shape, NULL, &from)
  CALL(gk_buffer_wrap, context, GK_MEMORY_HOST, output, GK_COMPLEX128, 2, shape, NULL, &to)
  CALL(gk_fft_plan_create_output, plan, GK_MEMORY_DEVICE, &on_device)
  CALL(gk_fft_plan_execute, plan, from, on_device)
  CALL(gk_buffer_copy, on_device, to)
  CALL(gk_fft_plan_release, plan)
  CALL(gk_buffer_release, from)
  CALL(gk_buffer_release, on_device)
  CALL(gk_buffer_release, to)
}

static int is_right(int row, int k) {
  double real = 0;
  double imaginary = 0;
  for (int n = 0; n < LENGTH; ++n) {
    const double angle = -2 * acos(-1.0) * (n * k % LENGTH) / LENGTH;
    real += input[row][n][0] * cos(angle) - input[row][n][1] * sin(angle);
    imaginary += input[row][n][0] * sin(angle) + input[row][n][1] * cos(angle);
  }
  return hypot(output[row][k][0] - real / LENGTH, output[row][k][1] - imaginary / LENGTH) < 1e-13;
}

int main(void) {
  for (int row = 0; row < ROWS; ++row) {
    for (int n = 0; n < LENGTH; ++n) {
      input[row][n][0] = sin(row + 0.1 * n * n);
      input[row][n][1] = cos(0.3 * row * n);
    }
  }
  gk_context* context = NULL;
  const char* device = NULL;
  CALL(gk_context_create, NULL, NULL, &context)
  CALL(gk_context_get_description, context, &device)
  transform(context);

  /* Some frequencies of every row, and every frequency of some row. */
  int wrong = 0;
  for (int row = 0; row < ROWS; ++row) {
    for (int k = row % 40; k < LENGTH; k += 40) wrong += !is_right(row, k);
  }
  printf("%s with gk %s on %s\n", wrong == 0 ? "right" : "WRONG", FUNCTION(gk_version)(), device);
  CALL(gk_context_release, context)
  return wrong != 0;
}
