/* Programs: pointwise operations, reductions and transforms, which gk cuts into as few passes as it can. */
#ifndef GK_PROGRAM_H
#define GK_PROGRAM_H

#include "gk/fft.h"

#ifdef __cplusplus
extern "C" {
#endif

/** A graph of arrays of fixed types and shapes. It is built by the functions below, each of which adds a
 * value, and is fixed once it has been executed or described. A call that fails changes nothing that it
 * computes. Values are numbers that mean something only within their program, which holds at most 65,536.
 * What is asked for twice is worked out once, and may be given the same number. */
typedef struct gk_program gk_program;

/** The functions of these names in the array API standard, with NumPy's broadcasting and promotion.
 *  Those before GK_OP_WHERE take two operands; it takes a condition and two more; the rest take one,
 *  unless they say otherwise. */
typedef int32_t gk_operation;
enum {
  GK_OP_ADD = 1,
  GK_OP_SUBTRACT = 2,
  GK_OP_MULTIPLY = 3,
  GK_OP_DIVIDE = 4,
  GK_OP_FLOOR_DIVIDE = 5,
  GK_OP_REMAINDER = 6,
  GK_OP_POW = 7,
  GK_OP_MAXIMUM = 8,
  GK_OP_MINIMUM = 9,
  GK_OP_ATAN2 = 10,
  GK_OP_HYPOT = 11,
  GK_OP_COPYSIGN = 12,
  GK_OP_EQUAL = 13,
  GK_OP_NOT_EQUAL = 14,
  GK_OP_LESS = 15,
  GK_OP_LESS_EQUAL = 16,
  GK_OP_BITWISE_AND = 17,
  GK_OP_BITWISE_OR = 18,
  GK_OP_BITWISE_XOR = 19,
  GK_OP_BITWISE_LEFT_SHIFT = 20,
  GK_OP_BITWISE_RIGHT_SHIFT = 21,
  GK_OP_WHERE = 22,
  GK_OP_BITWISE_INVERT = 23,
  GK_OP_NEGATIVE = 24,
  GK_OP_ABS = 25,
  GK_OP_SIGN = 26,
  GK_OP_CONJ = 27,
  GK_OP_REAL = 28,
  GK_OP_IMAG = 29,
  GK_OP_ISNAN = 30,
  GK_OP_ISINF = 31,
  GK_OP_ISFINITE = 32,
  GK_OP_FLOOR = 33,
  GK_OP_CEIL = 34,
  GK_OP_TRUNC = 35,
  GK_OP_ROUND = 36,
  GK_OP_SQRT = 37,
  GK_OP_EXP = 38,
  GK_OP_EXPM1 = 39,
  GK_OP_LOG = 40,
  GK_OP_LOG1P = 41,
  GK_OP_LOG2 = 42,
  GK_OP_LOG10 = 43,
  GK_OP_SIN = 44,
  GK_OP_COS = 45,
  GK_OP_TAN = 46,
  GK_OP_ASIN = 47,
  GK_OP_ACOS = 48,
  GK_OP_ATAN = 49,
  GK_OP_SINH = 50,
  GK_OP_COSH = 51,
  GK_OP_TANH = 52,
  GK_OP_ASINH = 53,
  GK_OP_ACOSH = 54,
  GK_OP_ATANH = 55,
  /** The error function, of real numbers. */
  GK_OP_ERF = 56,
  /** Of two operands. */
  GK_OP_NEXTAFTER = 57,
  /** From a real part and an imaginary part. */
  GK_OP_COMPLEX = 58
};

typedef int32_t gk_reduction;
enum {
  GK_REDUCE_SUM = 1,
  GK_REDUCE_PROD = 2,
  GK_REDUCE_MIN = 3,
  GK_REDUCE_MAX = 4,
  /** The first such position, counted in C order over the reduced axes. */
  GK_REDUCE_ARGMIN = 5,
  GK_REDUCE_ARGMAX = 6,
  GK_REDUCE_MEAN = 7
};

/** Which part of a convolution is kept, as in scipy.signal. */
typedef int32_t gk_convolution_mode;
enum { GK_MODE_FULL = 0, GK_MODE_SAME = 1, GK_MODE_VALID = 2 };

/** What lies past the ends of the values a b c d, as in numpy.pad. */
typedef int32_t gk_pad_mode;
enum {
  /** 0 0 | a b c d | 0 0 */
  GK_PAD_CONSTANT = 0,
  /** a a | a b c d | d d */
  GK_PAD_EDGE = 1,
  /** c b | a b c d | c b */
  GK_PAD_REFLECT = 2,
  /** b a | a b c d | d c */
  GK_PAD_SYMMETRIC = 3,
  /** c d | a b c d | a b */
  GK_PAD_WRAP = 4
};

typedef int32_t gk_distribution;
enum {
  /** From 0 to below the parameter, an integer, where 0 stands for 2 to the 64. */
  GK_RANDOM_INTEGERS = 1,
  /** From 0 to below 1. */
  GK_RANDOM_UNIFORM = 2,
  /** Of mean 0 and variance 1. */
  GK_RANDOM_NORMAL = 3,
  /** Counts whose mean is the parameter. A mean that is negative, not a number or past 4e18 gives -1. */
  GK_RANDOM_POISSON = 4
};

/** What the cotangent of z = x + iy is, for a real loss L. The two agree for real values. */
typedef int32_t gk_cotangent_convention;
enum {
  /** dL/dx + i dL/dy, the direction of steepest ascent, as in PyTorch. */
  GK_COTANGENT_ADJOINT = 0,
  /** dL/dx - i dL/dy, as in JAX. */
  GK_COTANGENT_TRANSPOSE = 1
};

/** Makes a program with no values. */
GK_API gk_status GK_CALL gk_program_create(gk_context* context, gk_program** program);
GK_API gk_status GK_CALL gk_program_retain(gk_program* program);
GK_API gk_status GK_CALL gk_program_release(gk_program* program);

/** Adds the next input. One of rank 0 that is given in host memory is passed by value, at no cost. */
GK_API gk_status GK_CALL gk_program_input(gk_program* program, gk_dtype dtype, int32_t rank,
                                          const int64_t* shape, int32_t* value);

/** Takes a copy of `buffer`. Transforms and reductions of nothing but constants are worked out once and kept,
 *  so a program that convolves with a constant keeps that kernel's spectrum. */
GK_API gk_status GK_CALL gk_program_constant(gk_program* program, gk_buffer* buffer, int32_t* value);

/** The int64 numbers from 0 to `length` - 1. They take no memory. */
GK_API gk_status GK_CALL gk_program_index(gk_program* program, int64_t length, int32_t* value);

/** A pointwise operation on as many values as it takes. */
GK_API gk_status GK_CALL gk_program_apply(gk_program* program, gk_operation operation, int32_t operand_count,
                                          const int32_t* operands, int32_t* value);

/** A complex number gives its real part to a real or an integer type. */
GK_API gk_status GK_CALL gk_program_cast(gk_program* program, int32_t operand, gk_dtype dtype,
                                         int32_t* value);

/** Slices, flips, permutes, broadcasts, pads or takes sliding windows. The first element is at index `starts`
 * of the operand, which has an entry for each of its axes. A move along axis d of the view is one of
 * `steps[d]` along axis `sources[d]` of the operand, or none if that is -1. What lies outside the operand is
 * zero. */
GK_API gk_status GK_CALL gk_program_view(gk_program* program, int32_t operand, int32_t rank,
                                         const int64_t* shape, const int64_t* sources, const int64_t* steps,
                                         int32_t start_count, const int64_t* starts, int32_t* value);

/** Keeps the elements in C order. */
GK_API gk_status GK_CALL gk_program_reshape(gk_program* program, int32_t operand, int32_t rank,
                                            const int64_t* shape, int32_t* value);

/** As numpy.concatenate. The result has the type that the operands promote to. */
GK_API gk_status GK_CALL gk_program_concatenate(gk_program* program, int32_t operand_count,
                                                const int32_t* operands, int32_t axis, int32_t* value);

/** As numpy.pad, with two widths for each of the operand's `rank` axes. `fill` is a value of rank 0 that
 * takes the place of the zeros of GK_PAD_CONSTANT, or else -1. Like a view, this and the next five copy
 * nothing: they change where the next pass reads, or where the last one writes. */
GK_API gk_status GK_CALL gk_program_pad(gk_program* program, int32_t operand, int32_t rank,
                                        const int64_t* before, const int64_t* after, gk_pad_mode mode,
                                        int32_t fill, int32_t* value);

/** As numpy.roll. NULL for `axes` means the last `axis_count`, here and below. */
GK_API gk_status GK_CALL gk_program_roll(gk_program* program, int32_t operand, int32_t axis_count,
                                         const int32_t* axes, const int64_t* shifts, int32_t* value);

/** Moves the zero frequency to the centre of each axis, or if `inverse` is not zero, back from there. */
GK_API gk_status GK_CALL gk_program_fftshift(gk_program* program, int32_t operand, int32_t axis_count,
                                             const int32_t* axes, int32_t inverse, int32_t* value);

/** Each element `repeats` times along an axis. */
GK_API gk_status GK_CALL gk_program_repeat(gk_program* program, int32_t operand, int32_t axis,
                                           int64_t repeats, int32_t* value);

/** The `length` elements along an axis from `start` on, which is an integer value of rank 0. So a window can
 * move from one execution to the next, and with GK_PAD_WRAP so can a roll. */
GK_API gk_status GK_CALL gk_program_window(gk_program* program, int32_t operand, int32_t axis, int32_t start,
                                           int64_t length, gk_pad_mode mode, int32_t* value);

/** NumPy's indexing by integer arrays. The integer values `indices` are for the axes from `axis` on. They
 * broadcast together, and their axes take the place of those. `mode` says what an index outside its axis
 * gives, so a negative one counts from the end only with GK_PAD_WRAP. */
GK_API gk_status GK_CALL gk_program_take(gk_program* program, int32_t operand, int32_t axis,
                                         int32_t index_count, const int32_t* indices, gk_pad_mode mode,
                                         int32_t* value);

/** The operand with `values` in the places that gk_program_take() would read, or if `adds` is not zero, added
 * to them. With GK_PAD_CONSTANT a value whose index is outside is dropped. The CPU takes the values for one
 * place in C order, and a GPU in any. If this is the only output, and is given the buffer of an input that
 * nothing else reads, only those places are touched. */
GK_API gk_status GK_CALL gk_program_put(gk_program* program, int32_t operand, int32_t axis,
                                        int32_t index_count, const int32_t* indices, gk_pad_mode mode,
                                        int32_t values, int32_t adds, int32_t* value);

/** Running sums or products, by GK_REDUCE_SUM or GK_REDUCE_PROD, in the operand's own type. */
GK_API gk_status GK_CALL gk_program_scan(gk_program* program, gk_reduction reduction, int32_t operand,
                                         int32_t axis, int32_t* value);

/** In rising order, unless `descends` is not zero. Equal values keep their order, a NaN is greater than any
 * number, and complex numbers go by their real parts first. */
GK_API gk_status GK_CALL gk_program_sort(gk_program* program, int32_t operand, int32_t axis, int32_t descends,
                                         int32_t* value);

/** The positions along the axis that the results of gk_program_sort() come from. */
GK_API gk_status GK_CALL gk_program_argsort(gk_program* program, int32_t operand, int32_t axis,
                                            int32_t descends, int32_t* value);

/** As numpy.searchsorted, on the left unless `right` is not zero. */
GK_API gk_status GK_CALL gk_program_search(gk_program* program, int32_t sorted, int32_t operand,
                                           int32_t right, int32_t* value);

/** Random numbers by Philox4x32-10, which take no memory. Element i, in C order, depends only on `key` and on
 * `first` + i, which are integer values of rank 0. Integers are the same on every device. `parameter` is a
 * value that broadcasts to the shape. The uniform and the normal distribution take -1 for it, and their
 * `dtype` is float32 or float64. */
GK_API gk_status GK_CALL gk_program_random(gk_program* program, gk_distribution distribution, int32_t key,
                                           int32_t first, int32_t parameter, gk_dtype dtype, int32_t rank,
                                           const int64_t* shape, int32_t* value);

/** The result has the axes that are not among `axes`. */
GK_API gk_status GK_CALL gk_program_reduce(gk_program* program, gk_reduction reduction, int32_t operand,
                                           int32_t axis_count, const int32_t* axes, int32_t* value);

/** As numpy.var, whose divisor is the count less `correction`. It is NaN where that is not positive. */
GK_API gk_status GK_CALL gk_program_variance(gk_program* program, int32_t operand, int32_t axis_count,
                                             const int32_t* axes, double correction, int32_t* value);

/** The arguments are those of gk_fft_plan_create(). Of the options, threads and overwrite_input do not apply.
 */
GK_API gk_status GK_CALL gk_program_transform(gk_program* program, gk_fft_kind kind, int32_t operand,
                                              int32_t axis_count, const int32_t* axes, const int64_t* lengths,
                                              const gk_fft_options* options, int32_t* value);

/** The inverse transform of `response` times the operand's transform, in the operand's precision. If that is
 * real, and `response` has n / 2 + 1 frequencies along the last of `axes`, so is the result. */
GK_API gk_status GK_CALL gk_program_filter(gk_program* program, int32_t operand, int32_t response,
                                           int32_t axis_count, const int32_t* axes, int32_t* value);

/** As scipy.signal.fftconvolve, by overlap-save where that is faster. The arrays have the same rank, and
 * their other axes broadcast. Integers are convolved in double precision. */
GK_API gk_status GK_CALL gk_program_convolve(gk_program* program, int32_t signal, int32_t kernel,
                                             int32_t axis_count, const int32_t* axes,
                                             gk_convolution_mode mode, int32_t* value);

/** The convolution with the kernel reversed and conjugated. */
GK_API gk_status GK_CALL gk_program_correlate(gk_program* program, int32_t signal, int32_t kernel,
                                              int32_t axis_count, const int32_t* axes,
                                              gk_convolution_mode mode, int32_t* value);

/** Makes a value the next output. What no output needs is never worked out. */
GK_API gk_status GK_CALL gk_program_output(gk_program* program, int32_t operand);

/** Makes the program of the vector-Jacobian product. `inputs` and `outputs` count from 0 in the order in
 * which they were added, and are real or complex. The new program takes all the inputs of `program`, and then
 * a cotangent for each of `outputs`. It gives the cotangent of each of `inputs`, and works out again what it
 * needs of `program`. It is not yet fixed, the values of `program` keep their numbers in it, and it can be
 * differentiated in turn.
 *
 * Steps, such as floor, argmax and comparisons, are flat. It is an error, which names the step, if one of
 * `inputs` reaches `outputs` only through steps, unless `program` is itself a derivative. */
GK_API gk_status GK_CALL gk_program_vjp(gk_program* program, int32_t input_count, const int32_t* inputs,
                                        int32_t output_count, const int32_t* outputs,
                                        gk_cotangent_convention convention, gk_program** derived);

/** Makes a program that does the same for each index of a new first axis of `size`. Every output has that
 * axis, and so have `inputs`, which are counted as above. Work on the other inputs alone is done once. */
GK_API gk_status GK_CALL gk_program_batch(gk_program* program, int64_t size, int32_t input_count,
                                          const int32_t* inputs, gk_program** derived);

/** Makes the same program, not yet fixed, for any context. */
GK_API gk_status GK_CALL gk_program_copy(gk_program* program, gk_context* context, gk_program** derived);

/** Whether any output depends on the input of that number. If none does, as with the derivative of a
 * transform, any buffer of its type and shape will do, such as one element with strides of zero. */
GK_API gk_status GK_CALL gk_program_reads_input(gk_program* program, int32_t input, int32_t* is_read);

/** The type and the shape of a value, which are known as soon as it is added. */
GK_API gk_status GK_CALL gk_program_get_dtype(gk_program* program, int32_t operand, gk_dtype* dtype);
GK_API gk_status GK_CALL gk_program_get_rank(gk_program* program, int32_t operand, int32_t* rank);
GK_API gk_status GK_CALL gk_program_get_extent(gk_program* program, int32_t operand, int32_t axis,
                                               int64_t* extent);

/** Queues the program on `buffers`: its inputs and then its outputs, of any strides and in any memory.
 * Outputs may overlap inputs, which are then read as they were. The first execution with each set of strides
 * prepares it, and may wait for the compiler. Later ones on device memory never wait, and allocate
 * only on the stream, so they can be captured in a CUDA graph. The context then keeps what that graph points
 * to. */
GK_API gk_status GK_CALL gk_program_execute(gk_program* program, int32_t buffer_count,
                                            gk_buffer* const* buffers);

/** The passes for C-ordered arrays on the device, a line each, for people to read. This prepares them.
 *  The text lives as long as the program. */
GK_API gk_status GK_CALL gk_program_describe(gk_program* program, const char** text);

/** Waits until the program has specialised kernels for C-ordered arrays, and has each later execution wait
 * for its own. A benchmark should call it first. Without NVRTC it only prepares the
 * program. */
GK_API gk_status GK_CALL gk_program_specialise(gk_program* program);

#ifdef __cplusplus
}
#endif

#endif
