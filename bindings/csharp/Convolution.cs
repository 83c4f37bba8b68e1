namespace Gk;

/// <summary>Which part of a convolution is kept.</summary>
public enum ConvolutionMode {
  Full = Native.GK_MODE_FULL,
  Same = Native.GK_MODE_SAME,
  Valid = Native.GK_MODE_VALID,
}

/// <summary>
/// The convolution with one kernel, as scipy.signal.fftconvolve. The kernel's spectrum is computed once.
/// </summary>
public sealed class Convolution : Plan {
  private readonly int result;

  /// <summary>
  /// Copies the kernel, which has the rank of the input, and convolves along <paramref name="axes"/>, by default all.
  /// The other axes broadcast.
  /// </summary>
  public Convolution(Context context, GkBuffer kernel, ConvolutionMode mode, DType dtype, ReadOnlySpan<long> shape,
                     int[]? axes = null)
      : base(context, dtype, shape) {
    Native.gk_program_create(context.Handle, out gk_program created);
    Handle = created;
    try {
      Native.gk_program_input(Handle, (int)dtype, shape.Length, shape, out int signal);
      Native.gk_program_constant(Handle, kernel.Handle, out int constant);
      Native.gk_program_convolve(Handle, signal, constant, axes?.Length ?? shape.Length, axes, (int)mode, out result);
      Native.gk_program_output(Handle, result);
    } catch {
      Dispose();
      throw;
    }
  }

  public override gk_program Handle { get; }

  public override DType OutputDType {
    get {
      Native.gk_program_get_dtype(Handle, result, out int dtype);
      return (DType)dtype;
    }
  }

  public override void Execute(GkBuffer input, GkBuffer output) =>
      Native.gk_program_execute(Handle, 2, [input.Handle, output.Handle]);

  public override string Describe() {
    Native.gk_program_describe(Handle, out string text);
    return text;
  }

  private protected override long OutputExtent(int axis) {
    Native.gk_program_get_extent(Handle, result, axis, out long extent);
    return extent;
  }
}
