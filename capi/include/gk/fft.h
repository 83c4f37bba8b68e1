/* Fourier, cosine and sine transforms. Each is defined as the function of that name in scipy.fft. */
#ifndef GK_FFT_H
#define GK_FFT_H

#include "gk/buffer.h"

#ifdef __cplusplus
extern "C" {
#endif

/** A transform of one input shape and type, for buffers of any strides in any memory. */
typedef struct gk_fft_plan gk_fft_plan;

/** A real transform is real along the last of its axes, where n values have n / 2 + 1 frequencies. */
typedef int32_t gk_fft_kind;
enum {
  GK_FFT = 1,
  GK_IFFT = 2,
  /** Real to complex. */
  GK_RFFT = 3,
  /** Complex to real. */
  GK_IRFFT = 4,
  /** Complex to real, with the forward sign. */
  GK_HFFT = 5,
  /** Real to complex, with the inverse sign. */
  GK_IHFFT = 6,
  GK_DCT = 7,
  GK_IDCT = 8,
  GK_DST = 9,
  GK_IDST = 10
};

/** Which direction is divided by the length; ORTHO divides both by its root. */
typedef int32_t gk_fft_norm;
enum { GK_NORM_BACKWARD = 0, GK_NORM_ORTHO = 1, GK_NORM_FORWARD = 2 };

/** Whether a DCT or DST weights its end points so that its matrix is orthogonal. */
typedef int32_t gk_fft_orthogonalize;
enum { GK_ORTHOGONALIZE_IF_ORTHO = 0, GK_ORTHOGONALIZE_YES = 1, GK_ORTHOGONALIZE_NO = 2 };

typedef struct gk_fft_options {
  uint32_t struct_size;
  gk_fft_norm norm;
  /** The type of a DCT or DST, 1 to 4. The default is 2. */
  int32_t type;
  gk_fft_orthogonalize orthogonalize;
  /** Not zero to let the plan use its input as scratch memory. */
  int32_t overwrite_input;
  /** The most threads on the CPU. The default is the context's. */
  int32_t threads;
  /** Not zero to time some twenty candidate plans on the GPU, at the first execution, and take the fastest.
   *  That needs seconds and a spare input and output. The winner is remembered in the kernel cache. */
  int32_t measure;
} gk_fft_options;

/** Plans the transform of an input of that type and shape along `axes`; a negative axis counts from the end.
 *  NULL `axes` mean the last `axis_count`. `lengths`, unless NULL, has for each axis the length that the
 *  input is cropped or zero-padded to, or 0 for its own; a complex-to-real axis has the output's length,
 *  by default 2 * (extent - 1) and at least 1. float16, bfloat16, float32 and complex64 are transformed in
 * single precision, and all other types in double. */
GK_API gk_status GK_CALL gk_fft_plan_create(gk_context* context, gk_fft_kind kind, gk_dtype dtype,
                                            int32_t rank, const int64_t* shape, int32_t axis_count,
                                            const int32_t* axes, const int64_t* lengths,
                                            const gk_fft_options* options, gk_fft_plan** plan);

GK_API gk_status GK_CALL gk_fft_plan_retain(gk_fft_plan* plan);
GK_API gk_status GK_CALL gk_fft_plan_release(gk_fft_plan* plan);

/** The output has the input's rank. */
GK_API gk_status GK_CALL gk_fft_plan_get_output_dtype(gk_fft_plan* plan, gk_dtype* dtype);
GK_API gk_status GK_CALL gk_fft_plan_get_output_extent(gk_fft_plan* plan, int32_t axis, int64_t* extent);

/** Allocates a buffer of the output's type and shape, as gk_buffer_create() does. */
GK_API gk_status GK_CALL gk_fft_plan_create_output(gk_fft_plan* plan, gk_memory memory, gk_buffer** buffer);

/** Queues the transform of `input` into `output`, which may be the same buffer or overlap it in any way.
 *  `input` is otherwise left as it was, unless the plan may overwrite it. The first execution with each
 *  layout plans it, and waits for the compiler only where GK_SPECIALISE is `always` or the plan is measured.
 */
GK_API gk_status GK_CALL gk_fft_plan_execute(gk_fft_plan* plan, gk_buffer* input, gk_buffer* output);

/** The passes for C-ordered arrays on the device, a line each, for people to read. This prepares them.
 *  The text lives as long as the plan. */
GK_API gk_status GK_CALL gk_fft_plan_describe(gk_fft_plan* plan, const char** text);

/** Waits until the plan has specialised kernels for C-ordered arrays, and has each later execution wait for
 * its own. A benchmark should call it first. Without NVRTC it only prepares the plan. */
GK_API gk_status GK_CALL gk_fft_plan_specialise(gk_fft_plan* plan);

/** The least length from `target` up, or the greatest up to it, with no prime factor above 11; or above 5 if
 *  `real` is not zero. These are SciPy's lengths. `target` is from 0 to 2^60. */
GK_API gk_status GK_CALL gk_fft_next_fast_len(int64_t target, int32_t real, int64_t* length);
GK_API gk_status GK_CALL gk_fft_prev_fast_len(int64_t target, int32_t real, int64_t* length);

#ifdef __cplusplus
}
#endif

#endif
