namespace Gk;

/// <summary>Where a buffer is. On the CPU all three are ordinary memory.</summary>
public enum MemoryKind {
  Device = Native.GK_MEMORY_DEVICE,
  Host = Native.GK_MEMORY_HOST,
  /// <summary>Page-locked host memory, which a GPU copies at the link's full rate.</summary>
  Pinned = Native.GK_MEMORY_PINNED,
}

/// <summary>
/// A typed, strided array, on the device or on the host. The collector does not see a GPU's memory filling up, so
/// dispose of a large one.
/// </summary>
public sealed class GkBuffer : IDisposable {
  private readonly Context context;

  /// <summary>Allocates an array in C order. Its contents are undefined.</summary>
  public GkBuffer(Context context, DType dtype, ReadOnlySpan<long> shape, MemoryKind memory = MemoryKind.Device) {
    Native.gk_buffer_create(context.Handle, (int)memory, (int)dtype, shape.Length, shape, out gk_buffer created);
    Handle = created;
    this.context = context.Retain();
  }

  internal GkBuffer(Context context, gk_buffer handle) {
    Handle = handle;
    this.context = context.Retain();
  }

  /// <summary>
  /// Views memory that does not move, and that lasts until the work queued on it is done. Strides count elements,
  /// and the default is C order.
  /// </summary>
  public static GkBuffer Wrap(Context context, IntPtr data, MemoryKind memory, DType dtype, ReadOnlySpan<long> shape,
                              ReadOnlySpan<long> strides = default) {
    Native.gk_buffer_wrap(context.Handle, (int)memory, data, (int)dtype, shape.Length, shape,
                          Interop.PerAxis(strides, shape.Length, nameof(strides)), out gk_buffer created);
    return new GkBuffer(context, created);
  }

  /// <summary>For the functions of <see cref="Native"/>. It is disposed of with this object.</summary>
  public gk_buffer Handle { get; }

  public DType DType {
    get {
      Native.gk_buffer_get_dtype(Handle, out int dtype);
      return (DType)dtype;
    }
  }

  public MemoryKind Memory {
    get {
      Native.gk_buffer_get_memory(Handle, out int memory);
      return (MemoryKind)memory;
    }
  }

  public long[] Shape {
    get {
      Native.gk_buffer_get_rank(Handle, out int rank);
      var shape = new long[rank];
      for (int axis = 0; axis < rank; ++axis) Native.gk_buffer_get_extent(Handle, axis, out shape[axis]);
      return shape;
    }
  }

  /// <summary>Views the same storage. Strides count elements, and the default is C order.</summary>
  public GkBuffer View(long byteOffset, DType dtype, ReadOnlySpan<long> shape, ReadOnlySpan<long> strides = default) {
    Native.gk_buffer_view(Handle, byteOffset, (int)dtype, shape.Length, shape,
                          Interop.PerAxis(strides, shape.Length, nameof(strides)), out gk_buffer created);
    return new GkBuffer(context, created);
  }

  /// <summary>Copies to a buffer of the same context, type and shape, wherever it is.</summary>
  public void CopyTo(GkBuffer destination) => Native.gk_buffer_copy(Handle, destination.Handle);

  /// <summary>Sets every element, in C order.</summary>
  public unsafe void Write<T>(ReadOnlySpan<T> values) where T : unmanaged {
    fixed (T* data = values) {
      using GkBuffer source = Borrow(context, data, values.Length, DType, Shape, nameof(values));
      source.CopyTo(this);
    }
  }

  /// <summary>Copies every element out, in C order.</summary>
  public unsafe void Read<T>(Span<T> values) where T : unmanaged {
    fixed (T* data = values) {
      using GkBuffer destination = Borrow(context, data, values.Length, DType, Shape, nameof(values));
      CopyTo(destination);
    }
  }

  /// <summary>Views of this buffer can still be used afterwards, and work that is queued on it completes.</summary>
  public void Dispose() {
    Handle.Dispose();
    context.Dispose();
  }

  /// <summary>Views a span while it is fixed. A call has finished with host memory when it returns.</summary>
  internal static unsafe GkBuffer Borrow<T>(Context context, T* data, int length, DType dtype, long[] shape,
                                            string name) where T : unmanaged {
    DTypes.Check<T>(length, dtype, shape, name);
    return Wrap(context, (IntPtr)data, MemoryKind.Host, dtype, shape);
  }
}
