using System.Numerics;
using Gk;

static partial class Suite {
  static readonly Context Shared = new();

  static void CheckArraysAgainstADirectSum() {
    var random = new Random(0);
    Complex[] input = [..Enumerable.Range(0, 97).Select(_ => new Complex(random.NextDouble(), random.NextDouble()))];
    var output = new Complex[97];
    new FftPlan(Shared, FftKind.Fft, DType.Complex128, [97]).Execute(input, output);
    for (int k = 0; k < 97; ++k) {
      var terms = input.Select((x, n) => x * Complex.FromPolarCoordinates(1, -2 * Math.PI * n * k / 97));
      Expect((terms.Aggregate(Complex.Add) - output[k]).Magnitude < 1e-9);
    }
  }

  static void CheckAxesLengthsAndOptions() {
    using var plan = new FftPlan(Shared, FftKind.Rfft, DType.Float32, [1, 2], axes: [0], lengths: [4],
                                 options: new() { norm = Native.GK_NORM_FORWARD });
    Expect(plan.OutputDType == DType.Complex64 && plan.OutputShape is [3, 2] && plan.Describe() != "");
    Span<Vector2> output = stackalloc Vector2[6];
    plan.Execute<float, Vector2>([4, 8], output);
    for (int i = 0; i < 6; ++i) Expect(output[i] == new Vector2(1 + i % 2, 0));
  }

  static void CheckDeviceBuffersAndViews() {
    using var input = new GkBuffer(Shared, DType.Int16, [4]);
    input.Write<short>([4, 3, 2, 1]);
    using GkBuffer reversed = input.View(6, DType.Int16, [4], [-1]);
    using var plan = new FftPlan(Shared, FftKind.Rfft, DType.Int16, [4]);
    using GkBuffer output = plan.CreateOutput();
    plan.Execute(reversed, output);
    var values = new double[6];
    output.Read<double>(values);
    ExpectClose(values, 10, 0, -2, 2, -2, 0);
  }

  static unsafe void TransformInPlace(double[] values) {
    fixed (double* data = values) {
      using var buffer = GkBuffer.Wrap(Shared, (IntPtr)(data + 1), MemoryKind.Host, DType.Complex128, [2]);
      new FftPlan(Shared, FftKind.Fft, DType.Complex128, [2]).Execute(buffer, buffer);
    }
  }

  static void CheckWrappedMemoryIsUsedInPlace() {
    double[] values = [9, 1, 0, 2, 0];
    TransformInPlace(values);
    ExpectClose(values, 9, 3, 0, -1, 0);
  }

  static void CheckAConvolutionOfEachRow() {
    var kernel = new GkBuffer(Shared, DType.Float64, [1, 2]);
    kernel.Write<double>([1, 10]);
    using var rows = new Convolution(Shared, kernel, ConvolutionMode.Full, DType.Float64, [2, 3], axes: [1]);
    using var valid = new Convolution(Shared, kernel, ConvolutionMode.Valid, DType.Float64, [1, 3]);
    kernel.Dispose();
    var output = new double[8];
    rows.Execute(new double[] {1, 2, 3, 0, 1, 0}, output);
    ExpectClose(output, 1, 12, 23, 30, 0, 1, 10, 0);
    valid.Execute(new double[] {1, 2, 3}, output = new double[2]);
    ExpectClose(output, 12, 23);
  }

  static void CheckSizesHave64Bits() {
    const long Length = 5_000_000_000;
    Expect(new GkBuffer(Shared, DType.UInt8, [1]).View(0, DType.UInt8, [Length], [0]).Shape is [Length]);
    ExpectFailure<GkException>("-5000000000", () => new Context("cpu", new() { workspace_limit = -Length }));
  }

  static void CheckPathsAreUtf8() {
    string file = Path.Combine(Path.GetTempPath(), $"café 你好 😀 {Guid.NewGuid()}.ptx");
    File.WriteAllText(file, ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry idle() { ret; }\n");
    Expect(KernelModule.Load(Shared, file).FindKernel("idle").Describe().StartsWith("idle("));
    File.Delete(file);
  }

  static void CheckFailuresHaveTheLibrarysStatusAndMessage() {
    const string Name = "café 你好 😀";
    Expect(ExpectFailure<GkException>(Name, () => new Context(Name)).Status == Native.GK_ERROR_INVALID_ARGUMENT);
  }

  static void CheckArgumentsThatCouldNotBePassedSafelyAreRefused() {
    using var plan = new FftPlan(Shared, FftKind.Rfft, DType.Float32, [8]);
    ExpectFailure<ArgumentException>("needs 10", () => plan.Execute(new float[8], new float[8]));
    ExpectFailure<ArgumentException>("input has 7", () => plan.Execute(new float[7], new Vector2[5]));
    ExpectFailure<ArgumentException>("must hold Complex64", () => plan.Execute(new float[8], new Complex[5]));
    using var buffer = new GkBuffer(Shared, DType.Float32, [2, 2]);
    ExpectFailure<ArgumentException>("holds Decimal", () => buffer.Write<decimal>([1]));
    ExpectFailure<ArgumentException>("strides has 1", () => buffer.View(0, DType.Int8, [1, 1], [1]));
    ExpectFailure<ArgumentException>("null character", () => new Context("cpu\0"));
    ExpectFailure<GkException>("is null", () => Native.gk_context_trim(null));
  }
}
