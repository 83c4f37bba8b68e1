namespace Gk;

/// <summary>A device and a stream, with a memory pool. Any thread may use it, and all that is made from it.</summary>
public sealed class Context : IDisposable {
  /// <summary>
  /// Takes "cpu", "cuda", "cuda:N" or "auto". A named device is used, or this fails. The default is the device in
  /// the variable GK_DEVICE, or else the first GPU, or else the CPU.
  /// </summary>
  public Context(string? device = null, gk_context_options options = default) {
    Native.gk_context_create(device, options, out gk_context created);
    Handle = created;
  }

  private Context(gk_context handle) => Handle = handle;

  /// <summary>For the functions of <see cref="Native"/>. It is disposed of with this object.</summary>
  public gk_context Handle { get; }

  /// <summary>"cpu" or "cuda:N".</summary>
  public string Device => Text(Native.gk_context_get_device);

  /// <summary>The hardware, for people to read.</summary>
  public string Description => Text(Native.gk_context_get_description);

  /// <summary>Why "auto" has passed over a GPU that is present, or "".</summary>
  public string Warning => Text(Native.gk_context_get_warning);

  /// <summary>Waits for all the work that has been queued, and reports a failure in it.</summary>
  public void Synchronize() => Native.gk_context_synchronize(Handle);

  /// <summary>Buffers and plans of this context can still be used afterwards.</summary>
  public void Dispose() => Handle.Dispose();

  /// <summary>A child's own reference, which outlasts the disposal of this one.</summary>
  internal Context Retain() => new(Handle.Retain());

  private delegate void TextGetter(gk_context context, out string text);

  private string Text(TextGetter get) {
    get(Handle, out string text);
    return text;
  }
}
