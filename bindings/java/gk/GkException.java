package gk;

/** A call that the library refused or could not complete, with the library's message. */
public final class GkException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int status;

  private GkException(int status, String message) {
    super(message);
    this.status = status;
  }

  /** One of the constants {@code Native.GK_ERROR_...}. Later releases may add more. */
  public int status() {
    return status;
  }

  static void check(int status) {
    if (status != Native.GK_OK) throw new GkException(status, Native.gk_last_error());
  }
}
