import gk.Buffer;
import gk.Context;
import gk.DType;
import gk.GkException;
import gk.Kernel;
import gk.KernelModule;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;

/** These need NVRTC, and advance.cu in the current folder. */
class Kernels extends Checks {
  static final long[] ONE = {1};

  static void checkArgumentsAreComparedWithTheSignature() {
    var cpu = new Context("cpu");
    Kernel kernel = KernelModule.compile(cpu, "__global__ void f(REAL*, int) {}", "-DREAL=float", "--ftz=true").kernel("f");
    expect(kernel.describe().equals("f(float*, int)"));
    var x = new Buffer(cpu, DType.FLOAT32, 2);
    expectFailure(GkException.class, "float64", () -> kernel.launch(ONE, ONE, 0, new Buffer(cpu, DType.FLOAT64), 1));
    expectFailure(GkException.class, "5000000000", () -> kernel.launch(ONE, ONE, 0, x, 5_000_000_000L));
    expectFailure(IllegalArgumentException.class, "2 is a String", () -> kernel.launch(ONE, ONE, 0, x, "1"));
    expectFailure(GkException.class, "need an NVIDIA GPU", () -> kernel.launch(ONE, ONE, 0, x, (short) 1));
  }

  static void checkALaunchOnAGpu() {
    var gpu = new Context("cuda");
    var module = KernelModule.load(gpu, Path.of("advance.cu").toAbsolutePath(), "-DSIGN=-1");
    module.variable("offset").write(new float[] {100});
    Kernel kernel = module.kernel("advance");
    module.close();
    var x = new Buffer(gpu, DType.FLOAT32, 2);
    float[] values = {1, 2};
    x.write(values);
    ByteBuffer step = ByteBuffer.allocate(8).order(ByteOrder.nativeOrder()).putInt(3).putFloat(0.5f).flip();
    kernel.launch(ONE, new long[] {2}, 0, x, step, 4, 2.0, true, null);
    x.read(values);
    expect(Arrays.equals(values, new float[] {89, 90}));
  }
}
