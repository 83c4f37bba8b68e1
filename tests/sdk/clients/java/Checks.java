import java.util.Arrays;

/** Runs each Class.method that is named on the command line. The first failure ends the program. */
public class Checks {
  public static void main(String[] arguments) throws Exception {
    for (String name : arguments) {
      String[] parts = name.split("\\.");
      Class.forName(parts[0]).getDeclaredMethod(parts[1]).invoke(null);
    }
    System.out.println("passed");
  }

  static void expect(boolean condition) {
    if (!condition) throw new AssertionError();
  }

  static void expectClose(double[] actual, double... expected) {
    boolean close = actual.length == expected.length;
    for (int i = 0; close && i < actual.length; ++i) close = Math.abs(actual[i] - expected[i]) < 1e-9;
    if (!close) throw new AssertionError(Arrays.toString(actual) + " is not " + Arrays.toString(expected));
  }

  static <E extends RuntimeException> E expectFailure(Class<E> type, String words, Runnable call) {
    try {
      call.run();
    } catch (RuntimeException failure) {
      if (type.isInstance(failure) && failure.getMessage().contains(words)) return type.cast(failure);
      throw failure;
    }
    throw new AssertionError("there was no failure that says: " + words);
  }
}
