namespace Gk;

/// <summary>
/// Each is the function of that name in scipy.fft. A real transform is real along its last axis, where n values have
/// n / 2 + 1 frequencies.
/// </summary>
public enum FftKind {
  Fft = Native.GK_FFT,
  Ifft = Native.GK_IFFT,
  Rfft = Native.GK_RFFT,
  Irfft = Native.GK_IRFFT,
  Hfft = Native.GK_HFFT,
  Ihfft = Native.GK_IHFFT,
  Dct = Native.GK_DCT,
  Idct = Native.GK_IDCT,
  Dst = Native.GK_DST,
  Idst = Native.GK_IDST,
}

/// <summary>A Fourier, cosine or sine transform.</summary>
public sealed class FftPlan : Plan {
  /// <summary>
  /// Plans the transform along <paramref name="axes"/>, by default all, where a negative axis counts from the end.
  /// Each is first cropped or zero-padded to its entry of <paramref name="lengths"/>.
  /// </summary>
  public FftPlan(Context context, FftKind kind, DType dtype, ReadOnlySpan<long> shape, int[]? axes = null,
                 ReadOnlySpan<long> lengths = default, gk_fft_options options = default)
      : base(context, dtype, shape) {
    int count = axes?.Length ?? shape.Length;
    Native.gk_fft_plan_create(context.Handle, (int)kind, (int)dtype, shape.Length, shape, count, axes,
                              Interop.PerAxis(lengths, count, nameof(lengths)), options, out gk_fft_plan created);
    Handle = created;
  }

  public override gk_fft_plan Handle { get; }

  public override DType OutputDType {
    get {
      Native.gk_fft_plan_get_output_dtype(Handle, out int dtype);
      return (DType)dtype;
    }
  }

  public override void Execute(GkBuffer input, GkBuffer output) =>
      Native.gk_fft_plan_execute(Handle, input.Handle, output.Handle);

  public override string Describe() {
    Native.gk_fft_plan_describe(Handle, out string text);
    return text;
  }

  private protected override long OutputExtent(int axis) {
    Native.gk_fft_plan_get_output_extent(Handle, axis, out long extent);
    return extent;
  }
}
