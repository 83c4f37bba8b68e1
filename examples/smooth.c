/* Smooths a signal and finds its peak, as one program that keeps the spectrum of its kernel. */
#include <stdio.h>
#include <stdlib.h>

#include "gk/gk.h"

static void check(gk_status status) {
  if (status == GK_OK) return;
  fprintf(stderr, "%s\n", gk_last_error());
  exit(1);
}

int main(void) {
  static float samples[1000];
  float weights[] = {0.25F, 0.5F, 0.25F};
  const int64_t length = 1000;
  const int64_t taps = 3;
  float peak = 0;
  int64_t place = 0;
  gk_context* context = NULL;
  gk_program* program = NULL;
  gk_buffer* kernel = NULL;
  gk_buffer* buffers[3] = {NULL};
  int32_t signal, filter, smooth, largest, position;

  check(gk_context_create(NULL, NULL, &context));
  check(gk_buffer_wrap(context, GK_MEMORY_HOST, weights, GK_FLOAT32, 1, &taps, NULL, &kernel));
  check(gk_program_create(context, &program));
  check(gk_program_input(program, GK_FLOAT32, 1, &length, &signal));
  check(gk_program_constant(program, kernel, &filter));
  check(gk_program_convolve(program, signal, filter, 1, NULL, GK_MODE_SAME, &smooth));
  check(gk_program_reduce(program, GK_REDUCE_MAX, smooth, 1, NULL, &largest));
  check(gk_program_reduce(program, GK_REDUCE_ARGMAX, smooth, 1, NULL, &position));
  check(gk_program_output(program, largest));
  check(gk_program_output(program, position));

  samples[700] = 8;
  check(gk_buffer_wrap(context, GK_MEMORY_HOST, samples, GK_FLOAT32, 1, &length, NULL, &buffers[0]));
  check(gk_buffer_wrap(context, GK_MEMORY_HOST, &peak, GK_FLOAT32, 0, NULL, NULL, &buffers[1]));
  check(gk_buffer_wrap(context, GK_MEMORY_HOST, &place, GK_INT64, 0, NULL, NULL, &buffers[2]));
  check(gk_program_execute(program, 3, buffers));
  printf("peak %.2f at %d\n", peak, (int)place);

  for (int i = 0; i < 3; ++i) gk_buffer_release(buffers[i]);
  gk_buffer_release(kernel);
  gk_program_release(program);
  gk_context_release(context);
  return 0;
}
