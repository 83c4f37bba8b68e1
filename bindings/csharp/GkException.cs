namespace Gk;

/// <summary>A call that the library refused or could not complete, with the library's message.</summary>
public sealed class GkException : Exception {
  private GkException(int status, string message) : base(message) => Status = status;

  /// <summary>One of the constants <c>Native.GK_ERROR_...</c>. Later releases may add more.</summary>
  public int Status { get; }

  internal static void Check(int status) {
    if (status != Native.GK_OK) throw new GkException(status, Native.gk_last_error());
  }
}
