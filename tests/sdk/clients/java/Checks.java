import java.lang.reflect.Method;
import java.util.Arrays;

/** Runs each method whose name starts with "check". The first failure ends the program. */
public class Checks {
  public static void main(String[] arguments) throws Exception {
    int count = 0;
    for (Class<?> suite : new Class<?>[] {Transforms.class, Lifetimes.class}) {
      for (Method method : suite.getDeclaredMethods()) {
        if (!method.getName().startsWith("check")) continue;
        method.invoke(null);
        ++count;
      }
    }
    System.out.println(count + " checks passed");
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
