using Gk;

static partial class Suite {
  static FftPlan SmallPlan(Context context) => new(context, FftKind.Rfft, DType.Float64, [2]);

  static void ExpectWorks(FftPlan plan) {
    var output = new double[4];
    plan.Execute(new double[] {1, 2}, output);
    ExpectClose(output, 3, 0, -1, 0);
  }

  static void CheckAChildOutlastsItsDisposedContext() {
    var context = new Context();
    FftPlan plan = SmallPlan(context);
    context.Dispose();
    context.Dispose();
    ExpectWorks(plan);
    ExpectFailure<ObjectDisposedException>("", context.Synchronize);
    plan.Dispose();
    ExpectFailure<ObjectDisposedException>("", () => plan.Describe());
  }

  static List<object> Family() {
    var context = new Context();
    var buffer = new GkBuffer(context, DType.Float64, [2]);
    return [context, SmallPlan(context), buffer, buffer.View(0, DType.Complex128, [1])];
  }

  static void CheckObjectsAreCollectedInAnyOrder() {
    var random = new Random(0);
    for (int round = 0; round < 10; ++round) {
      for (List<object> objects = Family(); objects.Count > 0;) {
        objects.RemoveAt(random.Next(objects.Count));
        GC.Collect();
        GC.WaitForPendingFinalizers();
        objects.OfType<FftPlan>().ToList().ForEach(ExpectWorks);
        objects.OfType<GkBuffer>().ToList().ForEach(buffer => buffer.Write<double>([1, 2]));
      }
    }
  }

  static void CheckDisposingWhileAnotherThreadTransformsIsSafe() {
    for (int round = 0; round < 20; ++round) {
      var plan = new FftPlan(Shared, FftKind.Fft, DType.Complex64, [1 << 16]);
      GkBuffer buffer = plan.CreateOutput(MemoryKind.Host);
      var started = new ManualResetEventSlim();
      var worker = Task.Run(() => ExpectFailure<ObjectDisposedException>("", () => {
        started.Set();
        while (true) plan.Execute(buffer, buffer);
      }));
      started.Wait();
      Thread.Sleep(2);
      buffer.Dispose();
      plan.Dispose();
      worker.Wait();
    }
  }
}
