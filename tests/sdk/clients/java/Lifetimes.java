import gk.Buffer;
import gk.Context;
import gk.DType;
import gk.FftPlan;
import gk.Memory;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

class Lifetimes extends Checks {
  static void expectWorks(FftPlan plan) {
    double[] output = new double[4];
    plan.execute(new double[] {1, 2}, output);
    expectClose(output, 3, 0, -1, 0);
  }

  static FftPlan plan(Context context) {
    return new FftPlan(context, FftPlan.Kind.RFFT, DType.FLOAT64, 2);
  }

  static void checkAChildOutlastsItsClosedContext() {
    var context = new Context();
    FftPlan plan = plan(context);
    context.close();
    context.close();
    expectWorks(plan);
    expectFailure(IllegalStateException.class, "gk_context has been closed", context::device);
    plan.close();
    expectFailure(IllegalStateException.class, "gk_fft_plan has been closed", plan::describe);
  }

  static void checkObjectsAreCollectedInAnyOrder() {
    var random = new Random(0);
    for (int round = 0; round < 10; ++round) {
      List<Object> objects = family();
      while (!objects.isEmpty()) {
        Collections.shuffle(objects, random);
        objects.remove(0);
        System.gc();
        for (Object object : objects) {
          if (object instanceof FftPlan plan) expectWorks(plan);
          if (object instanceof Buffer buffer) buffer.write(new double[] {1, 2});
        }
      }
    }
  }

  static List<Object> family() {
    var context = new Context();
    var buffer = new Buffer(context, DType.FLOAT64, 2);
    Buffer view = buffer.view(0, DType.COMPLEX128, new long[] {1}, null);
    return new ArrayList<>(List.of(context, plan(context), buffer, view));
  }

  static void checkAViewKeepsADirectBufferAlive() {
    ByteBuffer data = ByteBuffer.allocateDirect(2).put(1, (byte) 7);
    var reference = new WeakReference<>(data);
    Buffer view = Buffer.wrap(new Context(), data, DType.INT8, 2).view(1, DType.INT8, new long[0], null);
    data = null;
    System.gc();
    expect(reference.get() != null);
    byte[] value = {0};
    view.read(value);
    expect(value[0] == 7);
  }

  static void checkClosingWhileAnotherThreadTransformsIsSafe() throws Exception {
    var context = new Context();
    for (int round = 0; round < 20; ++round) {
      var plan = new FftPlan(context, FftPlan.Kind.FFT, DType.COMPLEX64, 1 << 16);
      Buffer buffer = plan.createOutput(Memory.HOST);
      var started = new CountDownLatch(1);
      var worker = CompletableFuture.runAsync(() -> expectFailure(IllegalStateException.class, "closed", () -> {
        started.countDown();
        while (true) plan.execute(buffer, buffer);
      }));
      started.await();
      Thread.sleep(2);
      buffer.close();
      plan.close();
      worker.get();
    }
  }
}
