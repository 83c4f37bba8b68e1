/* Solves Poisson's equation on a square by conjugate gradients, on the GPU if there is one.
 *   cc -std=c99 poisson.c -lgk */
#include <gk/gk.h>
#include <stdio.h>

enum { SIDE = 199, UNKNOWNS = SIDE * SIDE };

static int32_t offsets[UNKNOWNS + 1];
static int32_t columns[5 * UNKNOWNS];
static double values[5 * UNKNOWNS];
static double load[UNKNOWNS];
static double height[UNKNOWNS];

/* The five-point Laplacian, with a uniform load and a fixed rim. A row's entries may come in any order. */
static void assemble(void) {
  static const int stencil[5][3] = {{0, 0, 4}, {-1, 0, -1}, {1, 0, -1}, {0, -1, -1}, {0, 1, -1}};
  int count = 0;
  for (int row = 0; row < UNKNOWNS; ++row) {
    for (int k = 0; k < 5; ++k) {
      const int y = row / SIDE + stencil[k][0];
      const int x = row % SIDE + stencil[k][1];
      if (y < 0 || y >= SIDE || x < 0 || x >= SIDE) continue;
      columns[count] = y * SIDE + x;
      values[count++] = stencil[k][2];
    }
    offsets[row + 1] = count;
    load[row] = 1.0 / ((SIDE + 1) * (SIDE + 1));
  }
}

static gk_status wrap(gk_context* context, void* data, gk_dtype dtype, int64_t length, gk_buffer** buffer) {
  return gk_buffer_wrap(context, GK_MEMORY_HOST, data, dtype, 1, &length, NULL, buffer);
}

static gk_status create_matrix(gk_context* context, gk_sparse** matrix) {
  gk_buffer* parts[3] = {NULL, NULL, NULL};
  gk_status status = wrap(context, offsets, GK_INT32, UNKNOWNS + 1, &parts[0]);
  if (status == GK_OK) status = wrap(context, columns, GK_INT32, offsets[UNKNOWNS], &parts[1]);
  if (status == GK_OK) status = wrap(context, values, GK_FLOAT64, offsets[UNKNOWNS], &parts[2]);
  if (status == GK_OK)
    status = gk_sparse_create_csr(UNKNOWNS, UNKNOWNS, parts[0], parts[1], parts[2], matrix);
  for (int i = 0; i < 3; ++i) gk_buffer_release(parts[i]);
  return status;
}

static gk_status solve(gk_context* context, int64_t* iterations, double* residual) {
  gk_sparse* matrix = NULL;
  gk_buffer* b = NULL;
  gk_buffer* x = NULL;
  gk_krylov* solver = NULL;
  gk_status status = create_matrix(context, &matrix);
  if (status == GK_OK) status = wrap(context, load, GK_FLOAT64, UNKNOWNS, &b);
  if (status == GK_OK) status = wrap(context, height, GK_FLOAT64, UNKNOWNS, &x);
  if (status == GK_OK) status = gk_krylov_create(GK_CG, matrix, NULL, b, NULL, 1e-8, 0, NULL, &solver);
  if (status == GK_OK) status = gk_krylov_run(solver, 0, x);
  if (status == GK_OK) status = gk_krylov_get_iterations(solver, iterations);
  if (status == GK_OK) status = gk_krylov_get_residual(solver, residual);
  gk_krylov_release(solver);
  gk_buffer_release(x);
  gk_buffer_release(b);
  gk_sparse_release(matrix);
  return status;
}

int main(void) {
  gk_context* context = NULL;
  const char* device = NULL;
  int64_t iterations = 0;
  double residual = 0;
  assemble();
  if (gk_context_create(NULL, NULL, &context) != GK_OK || solve(context, &iterations, &residual) != GK_OK ||
      gk_context_get_device(context, &device) != GK_OK) {
    fprintf(stderr, "%s\n", gk_last_error());
    gk_context_release(context);
    return 1;
  }
  /* The exact solution has 0.07367 there. */
  printf("%.5f at the centre, after %ld iterations on %s, with a residual of %.1e\n", height[UNKNOWNS / 2],
         (long)iterations, device, residual);
  gk_context_release(context);
  return 0;
}
