using Gk;

// These need NVRTC, and advance.cu in the current folder.
static partial class Suite {
  record struct Step(int Count, float Size);

  static void CheckArgumentsAreComparedWithTheSignature() {
    using var cpu = new Context("cpu");
    using var module = KernelModule.Compile(cpu, "__global__ void f(REAL*, int) {}", "-DREAL=float", "--ftz=true");
    using Kernel kernel = module.FindKernel("f");
    Expect(kernel.Describe() == "f(float*, int)");
    using var x = new GkBuffer(cpu, DType.Float32, [2]);
    ExpectFailure<GkException>("float64", () => kernel.Launch([1], [1], 0, new GkBuffer(cpu, DType.Float64, []), 1));
    ExpectFailure<GkException>("5000000000", () => kernel.Launch([1], [1], 0, x, 5_000_000_000));
    ExpectFailure<GkException>("need an NVIDIA GPU", () => kernel.Launch([1], [1], 0, x, (short)1));
  }

  static void CheckALaunchOnAGpu() {
    using var gpu = new Context("cuda");
    var module = KernelModule.Load(gpu, Path.GetFullPath("advance.cu"), "-DSIGN=-1");
    module.FindVariable("offset").Write<float>([100]);
    using Kernel kernel = module.FindKernel("advance");
    module.Dispose();
    using var x = new GkBuffer(gpu, DType.Float32, [2]);
    float[] values = [1, 2];
    x.Write<float>(values);
    kernel.Launch([1], [2], 0, x, KernelArgument.Of(new Step(3, 0.5f)), 4, 2.0, true, null);
    x.Read<float>(values);
    Expect(values is [89, 90]);
  }
}
