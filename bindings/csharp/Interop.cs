using System.Text;

namespace Gk;

/// <summary>Text and lists as they cross to C.</summary>
internal static class Interop {
  public static byte[]? Encode(string? text) {
    if (text is null) return null;
    if (text.Contains('\0')) throw new ArgumentException("text for gk must not have a null character in it.");
    return Encoding.UTF8.GetBytes(text + '\0');
  }

  /// <summary>The form that split_strings in swig/managed.i reads.</summary>
  public static byte[] Pack(ReadOnlySpan<string> texts) {
    var packed = new List<byte>();
    foreach (string text in texts) {
      packed.AddRange(Encode(text) ?? throw new ArgumentException("a list of strings must not have null in it."));
    }
    return [..packed, 0xFF];
  }

  /// <summary>Checks a list that is either empty or has an entry for each of <c>count</c> axes.</summary>
  public static ReadOnlySpan<long> PerAxis(ReadOnlySpan<long> list, int count, string name) {
    if (list.IsEmpty) return default;
    if (list.Length == count) return list;
    throw new ArgumentException($"{name} has {list.Length} entries, but needs {count}.", name);
  }
}

/// <summary>Keeps a handle, which may be null, from being released during a call.</summary>
internal readonly struct Lease : IDisposable {
  private readonly SafeHandle? held;

  public Lease(SafeHandle? handle) {
    bool added = false;
    handle?.DangerousAddRef(ref added);
    held = handle;
  }

  public IntPtr Address => held?.DangerousGetHandle() ?? 0;

  public void Dispose() => held?.DangerousRelease();
}

/// <summary>The same for a list of handles.</summary>
internal sealed class Leases : IDisposable {
  private readonly List<Lease> leases = [];

  public Leases(SafeHandle?[]? handles) {
    try {
      foreach (SafeHandle? handle in handles ?? []) leases.Add(new Lease(handle));
    } catch {
      Dispose();
      throw;
    }
    Addresses = handles is null ? null : [..leases.Select(lease => lease.Address)];
  }

  public IntPtr[]? Addresses { get; }

  public void Dispose() => leases.ForEach(lease => lease.Dispose());
}
