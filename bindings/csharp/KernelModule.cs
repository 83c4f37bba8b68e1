namespace Gk;

/// <summary>The CUDA kernels of one file or text. Compiling and listing them needs no GPU.</summary>
public sealed class KernelModule : IDisposable {
  private readonly Context context;

  private KernelModule(Context context, gk_module handle) {
    Handle = handle;
    this.context = context.Retain();
  }

  /// <summary>
  /// Takes CUDA source, PTX, a cubin, a fatbin or a shared library. Options are the compiler's, a word each.
  /// </summary>
  public static KernelModule Load(Context context, string path, params string[] options) {
    Native.gk_module_load(context.Handle, path, options.Length, options, out gk_module created);
    return new KernelModule(context, created);
  }

  /// <summary>The same for source text.</summary>
  public static KernelModule Compile(Context context, string source, params string[] options) {
    Native.gk_module_compile(context.Handle, source, options.Length, options, out gk_module created);
    return new KernelModule(context, created);
  }

  /// <summary>For the functions of <see cref="Native"/>. It is disposed of with this object.</summary>
  public gk_module Handle { get; }

  /// <summary>Finds a kernel by its name in the source, such as "scale" or "reduce&lt;float, 256&gt;".</summary>
  public Kernel FindKernel(string name) {
    Native.gk_module_find_kernel(Handle, name, out gk_kernel found);
    return new Kernel(context, found);
  }

  /// <summary>A buffer over a __device__ or __constant__ variable.</summary>
  public GkBuffer FindVariable(string name) {
    Native.gk_module_find_variable(Handle, context.Handle, name, out gk_buffer found);
    return new GkBuffer(context, found);
  }

  /// <summary>Its kernels and variables can still be used afterwards.</summary>
  public void Dispose() {
    Handle.Dispose();
    context.Dispose();
  }
}
