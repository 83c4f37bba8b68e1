package gk;

/** Work on an input of one type and shape, which is prepared once and then executed many times. */
public abstract sealed class Plan implements AutoCloseable permits FftPlan, Convolution {
  final Context context;
  final DType dtype;
  final long[] shape;

  Plan(Context context, DType dtype, long[] shape) {
    this.dtype = dtype;
    this.shape = shape.clone();
    this.context = context.retain();
  }

  public abstract DType outputDType();

  public abstract long[] outputShape();

  /** Allocates a buffer of the output's type and shape. */
  public final Buffer createOutput(Memory memory) {
    return new Buffer(context, memory, outputDType(), outputShape());
  }

  /** Queues the work. The two may be the same buffer. */
  public abstract void execute(Buffer input, Buffer output);

  /** Works on arrays in C order, in which a complex number is two elements. */
  public final void execute(float[] input, float[] output) {
    executeOnArrays(input, output);
  }

  /** The same, in double precision. */
  public final void execute(double[] input, double[] output) {
    executeOnArrays(input, output);
  }

  /** The passes, a line each, for people to read. */
  public abstract String describe();

  /** For the functions of {@link Native}. It is closed with this object. */
  public abstract Handle handle();

  @Override
  public final void close() {
    handle().close();
    context.close();
  }

  private void executeOnArrays(Object input, Object output) {
    outputDType().check(output, outputShape(), "output");
    try (Buffer from = Buffer.stage(context, dtype, shape, input, "input");
        Buffer to = createOutput(Memory.HOST)) {
      execute(from, to);
      to.exchange(output, true);
    }
  }
}
