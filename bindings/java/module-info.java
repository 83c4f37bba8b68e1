/** Fast FFTs on NVIDIA GPUs and on the CPU. Start at {@link gk.Context} and {@link gk.FftPlan}. */
module gk {
  exports gk;
}
