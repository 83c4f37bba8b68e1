namespace Gk;

/// <summary>Work on an input of one type and shape, which is prepared once and then executed many times.</summary>
public abstract class Plan : IDisposable {
  private readonly Context context;
  private readonly DType dtype;
  private readonly long[] shape;

  private protected Plan(Context context, DType dtype, ReadOnlySpan<long> shape) {
    this.context = context.Retain();
    this.dtype = dtype;
    this.shape = shape.ToArray();
  }

  /// <summary>For the functions of <see cref="Native"/>. It is disposed of with this object.</summary>
  public abstract SafeHandle Handle { get; }

  public abstract DType OutputDType { get; }

  public long[] OutputShape => [..Enumerable.Range(0, shape.Length).Select(OutputExtent)];

  /// <summary>Allocates a buffer of the output's type and shape.</summary>
  public GkBuffer CreateOutput(MemoryKind memory = MemoryKind.Device) =>
      new(context, OutputDType, OutputShape, memory);

  /// <summary>Queues the work. The two may be the same buffer.</summary>
  public abstract void Execute(GkBuffer input, GkBuffer output);

  /// <summary>Works on values in C order, where they are.</summary>
  public unsafe void Execute<TInput, TOutput>(ReadOnlySpan<TInput> input, Span<TOutput> output)
      where TInput : unmanaged where TOutput : unmanaged {
    fixed (TInput* inputData = input)
    fixed (TOutput* outputData = output) {
      using var from = GkBuffer.Borrow(context, inputData, input.Length, dtype, shape, nameof(input));
      using var to = GkBuffer.Borrow(context, outputData, output.Length, OutputDType, OutputShape, nameof(output));
      Execute(from, to);
    }
  }

  /// <summary>The same for arrays, from which C# cannot infer the types of spans.</summary>
  public void Execute<TInput, TOutput>(TInput[] input, TOutput[] output)
      where TInput : unmanaged where TOutput : unmanaged =>
      Execute<TInput, TOutput>(input.AsSpan(), output.AsSpan());

  /// <summary>The passes, a line each, for people to read.</summary>
  public abstract string Describe();

  public void Dispose() {
    Handle.Dispose();
    context.Dispose();
  }

  private protected abstract long OutputExtent(int axis);
}
