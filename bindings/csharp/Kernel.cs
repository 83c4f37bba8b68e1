namespace Gk;

/// <summary>The kernels of one name in a module. A launch's arguments choose among overloads.</summary>
public sealed class Kernel : IDisposable {
  private readonly Context context;

  internal Kernel(Context context, gk_kernel handle) {
    Handle = handle;
    this.context = context.Retain();
  }

  /// <summary>For the functions of <see cref="Native"/>. It is disposed of with this object.</summary>
  public gk_kernel Handle { get; }

  /// <summary>
  /// Checks the arguments against the kernel's signature, and queues it. The grid and the block have one to three
  /// extents, x first. Null passes a null pointer.
  /// </summary>
  public void Launch(ReadOnlySpan<long> grid, ReadOnlySpan<long> block, long sharedBytes,
                     params KernelArgument?[] arguments) {
    Native.gk_arguments_create(out gk_arguments list);
    using (list) {
      // C# takes a lone null for the array itself.
      foreach (KernelArgument? argument in arguments ?? [null]) {
        (argument?.Add ?? Native.gk_arguments_add_null)(list);
      }
      Native.gk_kernel_launch(Handle, context.Handle, grid.Length, grid, block.Length, block, sharedBytes, list);
    }
  }

  /// <summary>The signatures, a line each.</summary>
  public string Describe() {
    Native.gk_kernel_describe(Handle, out string text);
    return text;
  }

  public void Dispose() {
    Handle.Dispose();
    context.Dispose();
  }
}

/// <summary>A buffer or a number, which converts to this by itself, or a struct.</summary>
public sealed class KernelArgument {
  private KernelArgument(Action<gk_arguments> add) => Add = add;

  internal Action<gk_arguments> Add { get; }

  /// <summary>A number of any type, or a struct that is laid out as the kernel's is.</summary>
  public static KernelArgument Of<T>(T value) where T : unmanaged => new(list => {
    ReadOnlySpan<byte> bytes = MemoryMarshal.AsBytes(new ReadOnlySpan<T>(in value));
    Native.gk_arguments_add_value(list, (int)DTypes.Of(typeof(T)), bytes.Length, bytes);
  });

  public static implicit operator KernelArgument?(GkBuffer? buffer) =>
      buffer is null ? null : new(list => Native.gk_arguments_add_buffer(list, buffer.Handle, 0));
  public static implicit operator KernelArgument(bool value) => Of(value);
  public static implicit operator KernelArgument(int value) => Of(value);
  public static implicit operator KernelArgument(uint value) => Of(value);
  public static implicit operator KernelArgument(long value) => Of(value);
  public static implicit operator KernelArgument(ulong value) => Of(value);
  public static implicit operator KernelArgument(float value) => Of(value);
  public static implicit operator KernelArgument(double value) => Of(value);
}
