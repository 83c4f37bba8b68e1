import gk.Buffer;
import gk.Context;
import gk.Convolution;
import gk.DType;
import gk.FftPlan;
import gk.GkException;
import gk.KernelModule;
import gk.Memory;
import gk.Native;
import gk.gk_context_options;
import gk.gk_fft_options;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;

class Transforms extends Checks {
  static final Context CONTEXT = new Context();

  static double[] directSum(double[] x) {
    int length = x.length / 2;
    double[] sum = new double[x.length];
    for (int k = 0; k < length; ++k) {
      for (int n = 0; n < length; ++n) {
        double angle = -2 * Math.PI * n * k / length;
        sum[2 * k] += x[2 * n] * Math.cos(angle) - x[2 * n + 1] * Math.sin(angle);
        sum[2 * k + 1] += x[2 * n] * Math.sin(angle) + x[2 * n + 1] * Math.cos(angle);
      }
    }
    return sum;
  }

  static void checkArraysAgainstADirectSum() {
    double[] input = new Random(0).doubles(2 * 97).toArray();
    double[] output = new double[input.length];
    new FftPlan(CONTEXT, FftPlan.Kind.FFT, DType.COMPLEX128, 97).execute(input, output);
    expectClose(output, directSum(input));
  }

  static void checkAxesLengthsAndOptions() {
    var options = new gk_fft_options();
    options.setNorm(Native.GK_NORM_FORWARD);
    var plan = new FftPlan(
        CONTEXT, FftPlan.Kind.RFFT, DType.FLOAT32, new long[] {1, 2}, new int[] {0}, new long[] {4}, options);
    expect(plan.outputDType() == DType.COMPLEX64 && Arrays.equals(plan.outputShape(), new long[] {3, 2}));
    float[] output = new float[12];
    plan.execute(new float[] {4, 8}, output);
    for (int i = 0; i < output.length; ++i) expect(output[i] == new float[] {1, 0, 2, 0}[i % 4]);
    expect(!plan.describe().isEmpty());
  }

  static void checkDeviceBuffersAndViews() {
    var input = new Buffer(CONTEXT, DType.INT16, 4);
    input.write(new short[] {4, 3, 2, 1});
    Buffer reversed = input.view(6, DType.INT16, new long[] {4}, new long[] {-1});
    var plan = new FftPlan(CONTEXT, FftPlan.Kind.RFFT, DType.INT16, 4);
    Buffer output = plan.createOutput(Memory.DEVICE);
    plan.execute(reversed, output);
    double[] values = new double[6];
    output.read(values);
    expectClose(values, 10, 0, -2, 2, -2, 0);
  }

  static void checkADirectBufferIsUsedInPlaceFromItsPosition() {
    ByteBuffer data = ByteBuffer.allocateDirect(40).order(ByteOrder.nativeOrder());
    data.asDoubleBuffer().put(new double[] {9, 1, 0, 2, 0});
    Buffer buffer = Buffer.wrap(CONTEXT, data.position(8), DType.COMPLEX128, 2);
    new FftPlan(CONTEXT, FftPlan.Kind.FFT, DType.COMPLEX128, 2).execute(buffer, buffer);
    double[] values = new double[5];
    data.rewind().asDoubleBuffer().get(values);
    expectClose(values, 9, 3, 0, -1, 0);
  }

  static void checkAConvolutionOfEachRow() {
    var kernel = new Buffer(CONTEXT, DType.FLOAT64, 1, 2);
    kernel.write(new double[] {1, 10});
    var rows = new Convolution(
        CONTEXT, kernel, Convolution.Mode.FULL, DType.FLOAT64, new long[] {2, 3}, new int[] {1});
    var valid = new Convolution(CONTEXT, kernel, Convolution.Mode.VALID, DType.FLOAT64, 1, 3);
    kernel.close();
    double[] output = new double[8];
    rows.execute(new double[] {1, 2, 3, 0, 1, 0}, output);
    expectClose(output, 1, 12, 23, 30, 0, 1, 10, 0);
    valid.execute(new double[] {1, 2, 3}, output = new double[2]);
    expectClose(output, 12, 23);
  }

  static void checkSizesHave64Bits() {
    long length = 5_000_000_000L;
    expect(new Buffer(CONTEXT, DType.UINT8, 1).view(0, DType.UINT8, new long[] {length}, new long[] {0})
        .shape()[0] == length);
    var options = new gk_context_options();
    options.setWorkspaceLimit(-length);
    expectFailure(GkException.class, "-5000000000", () -> new Context("cpu", options));
  }

  static void checkPathsAreUtf8() throws IOException {
    Path file = Files.createTempFile("café 你好 😀", ".ptx");
    Files.writeString(file, ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry idle() { ret; }\n");
    expect(KernelModule.load(CONTEXT, file).kernel("idle").describe().startsWith("idle("));
    Files.delete(file);
  }

  static void checkFailuresHaveTheLibrarysStatusAndMessage() {
    String name = "café 你好 😀";
    GkException failure = expectFailure(GkException.class, name, () -> new Context(name));
    expect(failure.status() == Native.GK_ERROR_INVALID_ARGUMENT);
  }

  static void checkArgumentsThatCouldNotBePassedSafelyAreRefused() {
    var refusal = IllegalArgumentException.class;
    var plan = new FftPlan(CONTEXT, FftPlan.Kind.RFFT, DType.FLOAT32, 8);
    expectFailure(refusal, "need a float[10]", () -> plan.execute(new float[8], new float[8]));
    expectFailure(refusal, "input is a float[7]", () -> plan.execute(new float[7], new float[10]));
    var buffer = new Buffer(CONTEXT, DType.FLOAT32, 2, 2);
    expectFailure(refusal, "is a double[4]", () -> buffer.write(new double[4]));
    expectFailure(refusal, "java.lang.String", () -> buffer.read("text"));
    expectFailure(refusal, "strides has 1", () -> buffer.view(0, DType.INT8, new long[2], new long[1]));
    expectFailure(refusal, "direct", () -> Buffer.wrap(CONTEXT, ByteBuffer.allocate(8), DType.INT8, 8));
    ByteBuffer data = ByteBuffer.allocateDirect(8);
    expectFailure(refusal, "writable", () -> Buffer.wrap(CONTEXT, data.asReadOnlyBuffer(), DType.INT8, 8));
    expectFailure(refusal, "BIG_ENDIAN", () -> Buffer.wrap(CONTEXT, data, DType.FLOAT32, 2));
    expectFailure(refusal, "8 bytes left", () -> Buffer.wrap(CONTEXT, data, DType.INT8, 9));
    expectFailure(refusal, "null character", () -> new Context("cpu\0"));
    expectFailure(refusal, "count must be an array", () -> Native.gk_device_count(new int[0]));
  }
}
