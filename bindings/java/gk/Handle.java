package gk;

import java.lang.ref.Cleaner;
import java.util.Arrays;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;
import java.util.function.LongToIntFunction;

/**
 * One reference to an object of the C API. It is released when it is closed or collected, but never
 * while a call on any thread is using it.
 */
public abstract class Handle implements AutoCloseable {
  static final Cleaner CLEANER = Cleaner.create();

  // The Java memory that the object wraps, if any, which must last as long as it can be used.
  Object storage;

  private final long address;
  private final Cleaner.Cleanable reference;
  private int calls;
  private boolean closed;

  Handle(long address, LongConsumer release) {
    this.address = address;
    reference = CLEANER.register(this, () -> release.accept(address));
  }

  /** Closing twice does nothing. Objects that were made from this one can still be used. */
  @Override
  public final synchronized void close() {
    closed = true;
    if (calls == 0) reference.clean();
  }

  final <H extends Handle> H duplicate(LongToIntFunction retain, LongFunction<H> adopt) {
    enter(this);
    try {
      GkException.check(retain.applyAsInt(address(this)));
      H other = adopt.apply(address);
      other.storage = storage;
      return other;
    } finally {
      leave(this);
    }
  }

  // A call enters all its handles, and only then asks for their addresses. Entering cannot fail, so
  // the call always leaves each one that it entered.
  static void enter(Handle handle) {
    if (handle == null) return;
    synchronized (handle) {
      ++handle.calls;
    }
  }

  static long address(Handle handle) {
    if (handle == null) return 0;
    synchronized (handle) {
      if (!handle.closed) return handle.address;
    }
    throw new IllegalStateException("the " + handle.getClass().getSimpleName() + " has been closed.");
  }

  static void leave(Handle handle) {
    if (handle == null) return;
    synchronized (handle) {
      if (--handle.calls == 0 && handle.closed) handle.reference.clean();
    }
  }

  /** Returns a copy of the list, which its owner then cannot change during the call. */
  static Handle[] enterAll(Handle[] handles) {
    if (handles == null) return null;
    Handle[] held = handles.clone();
    for (Handle handle : held) enter(handle);
    return held;
  }

  static long[] addresses(Handle[] handles) {
    return handles == null ? null : Arrays.stream(handles).mapToLong(Handle::address).toArray();
  }

  static void leaveAll(Handle[] handles) {
    if (handles == null) return;
    for (Handle handle : handles) leave(handle);
  }
}
