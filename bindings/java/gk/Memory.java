package gk;

import java.util.Arrays;

/** Where a buffer is. On the CPU all three are ordinary memory. */
public enum Memory {
  DEVICE(Native.GK_MEMORY_DEVICE),
  HOST(Native.GK_MEMORY_HOST),
  /** Page-locked host memory, which a GPU copies at the link's full rate. */
  PINNED(Native.GK_MEMORY_PINNED);

  final int code;

  Memory(int code) {
    this.code = code;
  }

  static Memory of(int code) {
    return Arrays.stream(values()).filter(memory -> memory.code == code).findFirst().orElseThrow();
  }
}
