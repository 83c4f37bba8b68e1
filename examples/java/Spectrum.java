// Finds the pitch of a tone, on the GPU if there is one.
//   java -cp gk-VERSION.jar Spectrum.java
import gk.Context;
import gk.DType;
import gk.FftPlan;

public class Spectrum {
  public static void main(String[] arguments) {
    // One second of the note A.
    int samples = 96000;
    float[] tone = new float[samples];
    for (int i = 0; i < samples; ++i) tone[i] = (float) Math.sin(2 * Math.PI * 440 * i / samples);
    float[] spectrum = new float[2 * (samples / 2 + 1)];

    try (var context = new Context();
        var plan = new FftPlan(context, FftPlan.Kind.RFFT, DType.FLOAT32, samples)) {
      plan.execute(tone, spectrum);

      int peak = 0;
      for (int k = 1; k <= samples / 2; ++k) {
        if (magnitude(spectrum, k) > magnitude(spectrum, peak)) peak = k;
      }
      System.out.println(peak + " Hz, on " + context.device());
    }
  }

  static double magnitude(float[] complex, int k) {
    return Math.hypot(complex[2 * k], complex[2 * k + 1]);
  }
}
