package gk;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** Text, results and memory as they cross to C. The native methods are in swig/java/memory.i. */
final class Interop {
  static {
    Libraries.load();
  }

  private Interop() {}

  static native long address(ByteBuffer direct);

  static native void copy(Object array, long address, long bytes, boolean toArray);

  static byte[] encode(String text) {
    if (text == null) return null;
    if (text.indexOf('\0') >= 0) {
      throw new IllegalArgumentException("text for gk must not have a null character in it.");
    }
    return (text + '\0').getBytes(UTF_8);
  }

  /** The form that split_strings in swig/managed.i reads. */
  static byte[] pack(String[] texts) {
    var packed = new ByteArrayOutputStream();
    for (String text : texts == null ? new String[0] : texts) {
      if (text == null) throw new NullPointerException("a list of strings must not have null in it.");
      packed.writeBytes(encode(text));
    }
    packed.write(0xFF);
    return packed.toByteArray();
  }

  static String decode(byte[] bytes) {
    return new String(bytes, UTF_8);
  }

  /** Checks that an array has room for a result. */
  static <A> A place(A array, String name) {
    if (array != null && Array.getLength(array) > 0) return array;
    throw new IllegalArgumentException(name + " must be an array with an element for the result.");
  }

  /** The same, for a result that C first writes to {@code raw}. */
  static <R> R place(Object[] array, String name, R raw) {
    place(array, name);
    return raw;
  }

  static int intResult(Consumer<int[]> call) {
    int[] result = {0};
    call.accept(result);
    return result[0];
  }

  static long longResult(Consumer<long[]> call) {
    long[] result = {0};
    call.accept(result);
    return result[0];
  }

  static String textResult(Consumer<String[]> call) {
    String[] result = {null};
    call.accept(result);
    return result[0];
  }

  /** Checks a list that is either null or has an entry for each of {@code count} axes. */
  static long[] perAxis(long[] list, int count, String name) {
    if (list == null || list.length == count) return list;
    throw new IllegalArgumentException(name + " has " + list.length + " entries, but needs " + count + ".");
  }
}
