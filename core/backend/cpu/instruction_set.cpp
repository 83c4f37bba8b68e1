#include "core/backend/cpu/lane_kernels.hpp"
#include "core/backend/cpu/sweep_kernels.hpp"
#include "core/backend/cpu/wide_loops.hpp"
#include "core/base/error.hpp"
#include "core/platform/system.hpp"

namespace gk::cpu {
namespace {

const InstructionSet& choose() {
  const std::string cap = platform::environment("GK_CPU_ISA").value_or("avx512");
  if (cap != "baseline" && cap != "avx2" && cap != "avx512") {
    reject("GK_CPU_ISA is \"", cap, R"(", but must be "baseline", "avx2" or "avx512".)");
  }
#ifdef GK_HAS_X86_KERNELS
  __builtin_cpu_init();
  if (cap == "avx512" && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
    return kAvx512;
  if (cap != "baseline" && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return kAvx2;
#endif
  return kBaseline;
}

}  // namespace

const InstructionSet& instruction_set() {
  static const InstructionSet& chosen = choose();
  return chosen;
}

int vector_bytes() {
#ifdef GK_HAS_X86_KERNELS
  if (&instruction_set() != &kBaseline) return &instruction_set() == &kAvx512 ? 64 : 32;
#endif
  return 16;
}

const SweepSet& sweep_set() {
#ifdef GK_HAS_X86_KERNELS
  if (&instruction_set() != &kBaseline) return kAvx2Sweeps;
#endif
  return kBaselineSweeps;
}

const InstructionSet& line_instruction_set() {
#ifdef GK_HAS_X86_KERNELS
  if (&instruction_set() == &kAvx512) return kAvx2;
#endif
  return instruction_set();
}

}  // namespace gk::cpu
