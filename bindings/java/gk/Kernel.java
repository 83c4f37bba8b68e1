package gk;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import java.util.function.Consumer;

/** The kernels of one name in a {@link KernelModule}. A launch's arguments choose among overloads. */
public final class Kernel implements AutoCloseable {
  private final Context context;
  private final gk_kernel handle;

  Kernel(Context context, gk_kernel handle) {
    this.handle = handle;
    this.context = context.retain();
  }

  /**
   * Checks the arguments against the kernel's signature, and queues it. The grid and the block have one to
   * three extents, x first. An argument is a {@link Buffer} or null for a pointer, a number, a boolean, or a
   * ByteBuffer whose remaining bytes are a struct.
   */
  public void launch(long[] grid, long[] block, long sharedBytes, Object... arguments) {
    Objects.requireNonNull(arguments, "to pass a null pointer alone, write (Object) null.");
    gk_arguments[] created = {null};
    Native.gk_arguments_create(created);
    try (gk_arguments list = created[0]) {
      for (int i = 0; i < arguments.length; ++i) add(list, arguments[i], i + 1);
      Native.gk_kernel_launch(
          handle, context.handle(), grid.length, grid, block.length, block, sharedBytes, list);
    }
    Reference.reachabilityFence(arguments);
  }

  /** The signatures, a line each. */
  public String describe() {
    return Interop.textResult(text -> Native.gk_kernel_describe(handle, text));
  }

  /** For the functions of {@link Native}. It is closed with this object. */
  public gk_kernel handle() {
    return handle;
  }

  @Override
  public void close() {
    handle.close();
    context.close();
  }

  private static void add(gk_arguments list, Object argument, int position) {
    if (argument == null) {
      Native.gk_arguments_add_null(list);
    } else if (argument instanceof Buffer buffer) {
      Native.gk_arguments_add_buffer(list, buffer.handle(), 0);
    } else if (argument instanceof ByteBuffer struct) {
      byte[] bytes = new byte[struct.remaining()];
      struct.duplicate().get(bytes);
      Native.gk_arguments_add_value(list, 0, bytes.length, bytes);
    } else if (argument instanceof Boolean value) {
      addNumber(list, DType.BOOL, bytes -> bytes.put((byte) (value ? 1 : 0)));
    } else if (argument instanceof Byte value) {
      addNumber(list, DType.INT8, bytes -> bytes.put(value));
    } else if (argument instanceof Short value) {
      addNumber(list, DType.INT16, bytes -> bytes.putShort(value));
    } else if (argument instanceof Integer value) {
      addNumber(list, DType.INT32, bytes -> bytes.putInt(value));
    } else if (argument instanceof Long value) {
      addNumber(list, DType.INT64, bytes -> bytes.putLong(value));
    } else if (argument instanceof Float value) {
      addNumber(list, DType.FLOAT32, bytes -> bytes.putFloat(value));
    } else if (argument instanceof Double value) {
      addNumber(list, DType.FLOAT64, bytes -> bytes.putDouble(value));
    } else {
      throw new IllegalArgumentException("argument " + position + " is a " + argument.getClass().getSimpleName()
          + ", but must be a Buffer, a number, a boolean, a ByteBuffer or null.");
    }
  }

  private static void addNumber(gk_arguments list, DType dtype, Consumer<ByteBuffer> put) {
    ByteBuffer bytes = ByteBuffer.allocate(dtype.size()).order(ByteOrder.nativeOrder());
    put.accept(bytes);
    Native.gk_arguments_add_value(list, dtype.code, dtype.size(), bytes.array());
  }
}
