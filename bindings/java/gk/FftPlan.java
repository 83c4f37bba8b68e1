package gk;

import java.lang.ref.Reference;
import java.util.Arrays;

/** A transform of one input shape and type. Each kind is the function of that name in scipy.fft. */
public final class FftPlan implements AutoCloseable {
  /** A real transform is real along its last axis, where n values have n / 2 + 1 frequencies. */
  public enum Kind {
    FFT(Native.GK_FFT),
    IFFT(Native.GK_IFFT),
    RFFT(Native.GK_RFFT),
    IRFFT(Native.GK_IRFFT),
    HFFT(Native.GK_HFFT),
    IHFFT(Native.GK_IHFFT),
    DCT(Native.GK_DCT),
    IDCT(Native.GK_IDCT),
    DST(Native.GK_DST),
    IDST(Native.GK_IDST);

    private final int code;

    Kind(int code) {
      this.code = code;
    }
  }

  private final Context context;
  private final gk_fft_plan handle;
  private final DType dtype;
  private final long[] shape;

  /** Plans the transform along every axis. */
  public FftPlan(Context context, Kind kind, DType dtype, long... shape) {
    this(context, kind, dtype, shape, null, null, null);
  }

  /**
   * Plans the transform along {@code axes}, where a negative axis counts from the end. Each is first
   * cropped or zero-padded to its entry of {@code lengths}. Any of the last three may be null.
   */
  public FftPlan(Context context, Kind kind, DType dtype, long[] shape, int[] axes, long[] lengths,
      gk_fft_options options) {
    this.dtype = dtype;
    this.shape = shape.clone();
    int count = axes == null ? shape.length : axes.length;
    gk_fft_plan[] created = {null};
    Native.gk_fft_plan_create(context.handle(), kind.code, dtype.code, shape.length, this.shape, count, axes,
        Interop.perAxis(lengths, count, "lengths"), options, created);
    this.handle = created[0];
    this.context = context.retain();
  }

  public DType outputDType() {
    return DType.of(Interop.intResult(code -> Native.gk_fft_plan_get_output_dtype(handle, code)));
  }

  public long[] outputShape() {
    long[] extents = new long[shape.length];
    Arrays.setAll(extents,
        axis -> Interop.longResult(extent -> Native.gk_fft_plan_get_output_extent(handle, axis, extent)));
    return extents;
  }

  /** Allocates a buffer of the output's type and shape. */
  public Buffer createOutput(Memory memory) {
    return new Buffer(context, memory, outputDType(), outputShape());
  }

  /** Queues the transform. The two may be the same buffer. */
  public void execute(Buffer input, Buffer output) {
    Native.gk_fft_plan_execute(handle, input.handle(), output.handle());
    Reference.reachabilityFence(input);
    Reference.reachabilityFence(output);
  }

  /** Transforms arrays in C order, in which a complex number is two elements. */
  public void execute(float[] input, float[] output) {
    executeOnArrays(input, output);
  }

  /** The same, in double precision. */
  public void execute(double[] input, double[] output) {
    executeOnArrays(input, output);
  }

  /** The passes, a line each, for people to read. */
  public String describe() {
    return Interop.textResult(text -> Native.gk_fft_plan_describe(handle, text));
  }

  /** For the functions of {@link Native}. It is closed with this object. */
  public gk_fft_plan handle() {
    return handle;
  }

  @Override
  public void close() {
    handle.close();
    context.close();
  }

  private void executeOnArrays(Object input, Object output) {
    outputDType().check(output, outputShape(), "output");
    try (Buffer from = Buffer.stage(context, dtype, shape, input, "input");
        Buffer to = createOutput(Memory.HOST)) {
      execute(from, to);
      to.exchange(output, true);
    }
  }
}
