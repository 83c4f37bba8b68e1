package gk;

import java.nio.file.Path;
import java.util.function.Consumer;

/** The CUDA kernels of one file or text. Compiling and listing them needs no GPU. */
public final class KernelModule implements AutoCloseable {
  private final Context context;
  private final gk_module handle;

  private KernelModule(Context context, Consumer<gk_module[]> create) {
    gk_module[] created = {null};
    create.accept(created);
    this.handle = created[0];
    this.context = context.retain();
  }

  /** Takes CUDA source, PTX, a cubin, a fatbin or a shared library. Options are the compiler's, a word each. */
  public static KernelModule load(Context context, Path file, String... options) {
    return new KernelModule(context,
        created -> Native.gk_module_load(context.handle(), file.toString(), options.length, options, created));
  }

  /** The same for source text. */
  public static KernelModule compile(Context context, String source, String... options) {
    return new KernelModule(context,
        created -> Native.gk_module_compile(context.handle(), source, options.length, options, created));
  }

  /** Finds a kernel by its name in the source, such as "scale" or {@code "reduce<float, 256>"}. */
  public Kernel kernel(String name) {
    gk_kernel[] found = {null};
    Native.gk_module_find_kernel(handle, name, found);
    return new Kernel(context, found[0]);
  }

  /** A buffer over a __device__ or __constant__ variable. */
  public Buffer variable(String name) {
    return new Buffer(context, null, found -> Native.gk_module_find_variable(handle, context.handle(), name, found));
  }

  /** For the functions of {@link Native}. It is closed with this object. */
  public gk_module handle() {
    return handle;
  }

  /** Its kernels and variables can still be used afterwards. */
  @Override
  public void close() {
    handle.close();
    context.close();
  }
}
