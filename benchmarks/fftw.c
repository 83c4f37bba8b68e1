/* Times one program's calls on FFTW and on gk's library of the same interface, both loaded by name.
 *
 *   gk_benchmark_fftw LIBGK_FFTW3 [THREADS [CASE...]]
 *
 * A case is a precision (f or d), a kind and a shape, as in fc256x256x256. The kinds are c complex, r
 * real-to-complex, h half-complex, e DCT-II and s DST-II, whose inverses are b, i, H, E and S; t Hartley; and
 * o and q for DCT-I and DCT-IV, with O and Q for the DSTs. FFTW's plans are measured. It fails only if the
 * results differ. */
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { kMeasure = 0, kPreserveInput = 16, kRounds = 40 };

/* In the order of fftw_r2r_kind. */
static const char kRealToReal[] = "hHtoEeqOSsQ";

typedef struct {
  char precision, kind;
  int rank, n[3];
  size_t reals;
} Case;

typedef void (*Function)(void);

static void* load(const char* name) {
  void* library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  if (library == NULL) exit(fprintf(stderr, "%s\n", dlerror()) > 0);
  return library;
}

static Function find(void* library, const Case* c, const char* name) {
  char whole[64];
  snprintf(whole, sizeof whole, "fftw%s_%s", c->precision == 'f' ? "f" : "", name);
  return (Function)dlsym(library, whole);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void* plan(void* library, const Case* c, int threads, void* in, void* out) {
  typedef void* (*Real)(int, const int*, void*, void*, unsigned);
  typedef void* (*Complex)(int, const int*, void*, void*, int, unsigned);
  typedef void* (*RealToReal)(int, const int*, void*, void*, const int*, unsigned);
  const int kind = (int)strcspn(kRealToReal, (char[]){c->kind, 0});
  const int kinds[] = {kind, kind, kind};
  ((int (*)(void))find(library, c, "init_threads"))();
  ((void (*)(int))find(library, c, "plan_with_nthreads"))(threads);
  switch (c->kind) {
    case 'c': return ((Complex)find(library, c, "plan_dft"))(c->rank, c->n, in, out, -1, kMeasure);
    case 'b': return ((Complex)find(library, c, "plan_dft"))(c->rank, c->n, in, out, 1, kMeasure);
    case 'r': return ((Real)find(library, c, "plan_dft_r2c"))(c->rank, c->n, in, out, kMeasure);
    case 'i': return ((Real)find(library, c, "plan_dft_c2r"))(c->rank, c->n, in, out, kPreserveInput);
    default: return ((RealToReal)find(library, c, "plan_r2r"))(c->rank, c->n, in, out, kinds, kPreserveInput);
  }
}

static double at(const Case* c, const void* array, size_t i) {
  return c->precision == 'f' ? ((const float*)array)[i] : ((const double*)array)[i];
}

/* The best of several rounds, taken in turn, of about half a millisecond each. */
static int compare(const char* name, void* ours, int threads) {
  Case c = {name[0], name[1], 0, {0}, 2};
  c.rank = sscanf(name + 2, "%dx%dx%d", &c.n[0], &c.n[1], &c.n[2]);
  for (int axis = 0; axis < c.rank; ++axis) c.reals *= (size_t)c.n[axis];
  void* libraries[] = {load(c.precision == 'f' ? "libfftw3f_threads.so.3" : "libfftw3_threads.so.3"), ours};
  const size_t bytes = (c.reals * (c.precision == 'f' ? 4 : 8) / 64 + 1) * 64;
  void* in = aligned_alloc(64, bytes);
  void* out = aligned_alloc(64, bytes);
  void* expected = malloc(bytes);
  void* plans[] = {plan(libraries[0], &c, threads, in, out), plan(ours, &c, threads, in, out)};
  if (plans[0] == NULL || plans[1] == NULL) exit(fprintf(stderr, "%s cannot be planned\n", name) > 0);
  for (size_t i = 0; i < c.reals; ++i) {
    const double value = (double)(i * i * 2654435761U % 1009) / 1009 - 0.5;
    if (c.precision == 'f') ((float*)in)[i] = (float)value;
    if (c.precision != 'f') ((double*)in)[i] = value;
  }
  memset(out, 0, bytes);
  const size_t calls = 1 + 400000 / c.reals;
  double best[] = {INFINITY, INFINITY};
  for (int turn = 0; turn < 2 * kRounds; ++turn) {
    void (*execute)(void*) = (void (*)(void*))find(libraries[turn % 2], &c, "execute");
    const double start = now();
    for (size_t call = 0; call < calls; ++call) execute(plans[turn % 2]);
    best[turn % 2] = fmin(best[turn % 2], (now() - start) / (double)calls);
    if (turn > 0) continue;
    memcpy(expected, out, bytes);
    memset(out, 0, bytes);
  }
  double error = 0;
  double norm = 0;
  for (size_t i = 0; i < c.reals; ++i) {
    error += pow(at(&c, out, i) - at(&c, expected, i), 2);
    norm += pow(at(&c, expected, i), 2);
  }
  printf("%-16s%12.3f%12.3f%9.2f%12.1e\n", name, 1e6 * best[1], 1e6 * best[0], best[0] / best[1],
         sqrt(error / norm));
  fflush(stdout);
  for (int i = 0; i < 2; ++i) ((void (*)(void*))find(libraries[i], &c, "destroy_plan"))(plans[i]);
  free(in);
  free(out);
  free(expected);
  return sqrt(error / norm) < (c.precision == 'f' ? 1e-6 : 2e-15);
}

int main(int count, char** arguments) {
  static const char* const kShapes[] = {
      "c8",       "c64",       "c80",   "c100",  "c127",  "c128",   "c143",     "c256",
      "c512",     "c1000",     "c1009", "c1024", "c4096", "c65536", "c1048576", "c8x8",
      "c64x64",   "c16x16x16", "r16",   "r64",   "r99",   "r256",   "r4096",    "r8x8",
      "r512x512", "e64",       "e4096", "e8x8",  "h64",   "h65",    "h256",     "h8x8"};
  if (count < 2) return fputs("usage: gk_benchmark_fftw LIBGK_FFTW3 [THREADS [CASE...]]\n", stderr) >= 0;
  void* ours = load(arguments[1]);
  const int threads = count > 2 ? atoi(arguments[2]) : 1;
  int agree = 1;
  printf("%-16s%12s%12s%9s%12s\n", "case", "gk us", "FFTW us", "speedup", "difference");
  for (int i = 3; i < count; ++i) agree &= compare(arguments[i], ours, threads);
  for (size_t i = 0; count <= 3 && i < 2 * sizeof kShapes / sizeof *kShapes; ++i) {
    char name[32];
    snprintf(name, sizeof name, "%c%s", "fd"[i % 2], kShapes[i / 2]);
    agree &= compare(name, ours, threads);
  }
  return !agree;
}
