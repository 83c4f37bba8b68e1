/* Finds the pitch of a tone, on the GPU if there is one.
 *   cc -std=c99 spectrum.c -lgk -lm */
#include <gk/gk.h>
#include <math.h>
#include <stdio.h>

enum { SAMPLES = 96000, FREQUENCIES = SAMPLES / 2 + 1 };

static float tone[SAMPLES];
static float spectrum[FREQUENCIES][2];

static gk_status transform(gk_context* context) {
  const int64_t samples = SAMPLES;
  const int64_t frequencies = FREQUENCIES;
  gk_fft_plan* plan = NULL;
  gk_buffer* input = NULL;
  gk_buffer* output = NULL;
  gk_status status =
      gk_fft_plan_create(context, GK_RFFT, GK_FLOAT32, 1, &samples, 1, NULL, NULL, NULL, &plan);
  if (status == GK_OK)
    status = gk_buffer_wrap(context, GK_MEMORY_HOST, tone, GK_FLOAT32, 1, &samples, NULL, &input);
  if (status == GK_OK)
    status = gk_buffer_wrap(context, GK_MEMORY_HOST, spectrum, GK_COMPLEX64, 1, &frequencies, NULL, &output);
  if (status == GK_OK) status = gk_fft_plan_execute(plan, input, output);
  gk_buffer_release(output);
  gk_buffer_release(input);
  gk_fft_plan_release(plan);
  return status;
}

int main(void) {
  /* One second of the note A. */
  for (int i = 0; i < SAMPLES; ++i) tone[i] = (float)sin(2 * acos(-1.0) * 440 * i / SAMPLES);

  gk_context* context = NULL;
  const char* device = NULL;
  if (gk_context_create(NULL, NULL, &context) != GK_OK || transform(context) != GK_OK ||
      gk_context_get_device(context, &device) != GK_OK) {
    fprintf(stderr, "%s\n", gk_last_error());
    gk_context_release(context);
    return 1;
  }

  int peak = 0;
  for (int k = 1; k < FREQUENCIES; ++k) {
    if (hypotf(spectrum[k][0], spectrum[k][1]) > hypotf(spectrum[peak][0], spectrum[peak][1])) peak = k;
  }
  printf("%d Hz, on %s\n", peak, device);
  gk_context_release(context);
  return 0;
}
