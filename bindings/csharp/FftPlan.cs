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

/// <summary>A transform of one input shape and type.</summary>
public sealed class FftPlan : IDisposable {
  private readonly Context context;
  private readonly DType dtype;
  private readonly long[] shape;

  /// <summary>
  /// Plans the transform along <paramref name="axes"/>, by default all, where a negative axis counts from the end.
  /// Each is first cropped or zero-padded to its entry of <paramref name="lengths"/>.
  /// </summary>
  public FftPlan(Context context, FftKind kind, DType dtype, ReadOnlySpan<long> shape, int[]? axes = null,
                 ReadOnlySpan<long> lengths = default, gk_fft_options options = default) {
    int count = axes?.Length ?? shape.Length;
    Native.gk_fft_plan_create(context.Handle, (int)kind, (int)dtype, shape.Length, shape, count, axes,
                              Interop.PerAxis(lengths, count, nameof(lengths)), options, out gk_fft_plan created);
    Handle = created;
    this.context = context.Retain();
    this.dtype = dtype;
    this.shape = shape.ToArray();
  }

  /// <summary>For the functions of <see cref="Native"/>. It is disposed of with this object.</summary>
  public gk_fft_plan Handle { get; }

  public DType OutputDType {
    get {
      Native.gk_fft_plan_get_output_dtype(Handle, out int code);
      return (DType)code;
    }
  }

  public long[] OutputShape {
    get {
      var extents = new long[shape.Length];
      for (int axis = 0; axis < extents.Length; ++axis) {
        Native.gk_fft_plan_get_output_extent(Handle, axis, out extents[axis]);
      }
      return extents;
    }
  }

  /// <summary>Allocates a buffer of the output's type and shape.</summary>
  public GkBuffer CreateOutput(MemoryKind memory = MemoryKind.Device) => new(context, OutputDType, OutputShape, memory);

  /// <summary>Queues the transform. The two may be the same buffer.</summary>
  public void Execute(GkBuffer input, GkBuffer output) => Native.gk_fft_plan_execute(Handle, input.Handle, output.Handle);

  /// <summary>Transforms values in C order, where they are.</summary>
  public unsafe void Execute<TInput, TOutput>(ReadOnlySpan<TInput> input, Span<TOutput> output)
      where TInput : unmanaged where TOutput : unmanaged {
    fixed (TInput* inputData = input)
    fixed (TOutput* outputData = output) {
      using GkBuffer from = GkBuffer.Borrow(context, inputData, input.Length, dtype, shape, nameof(input));
      using GkBuffer to = GkBuffer.Borrow(context, outputData, output.Length, OutputDType, OutputShape, nameof(output));
      Execute(from, to);
    }
  }

  /// <summary>The same for arrays, from which C# cannot infer the types of spans.</summary>
  public void Execute<TInput, TOutput>(TInput[] input, TOutput[] output)
      where TInput : unmanaged where TOutput : unmanaged => Execute<TInput, TOutput>(input.AsSpan(), output.AsSpan());

  /// <summary>The passes, a line each, for people to read.</summary>
  public string Describe() {
    Native.gk_fft_plan_describe(Handle, out string text);
    return text;
  }

  public void Dispose() {
    Handle.Dispose();
    context.Dispose();
  }
}
