#include "gk/module.hpp"

#include "devices.hpp"

namespace {

constexpr const char* kSource = R"(
  struct Step { int count; float size; };
  __constant__ float offset;
  __global__ void advance(float* x, Step step, const int* none) {
    if (none == nullptr) x[threadIdx.x] += step.count * step.size + offset;
  })";

struct Step {
  int count;
  float size;
};

TEST(Module, ListsAndChecksWithoutAGpu) {
  const gk::Context cpu("cpu");
  const gk::Module module = gk::Module::compile(cpu, kSource, {"--ftz=true"});
  const gk::Kernel kernel(module, "advance");
  EXPECT_EQ(kernel.describe(), "advance(float*, Step, int const*)");
  EXPECT_NE(module.inspect().json().find(R"("name": "offset")"), std::string::npos);
  EXPECT_TRUE(fails(GK_ERROR_NOT_FOUND, "advance(float*", [&] { gk::Kernel(module, "retreat"); }));
  EXPECT_TRUE(
      fails(GK_ERROR_NOT_FOUND, "is a variable, not a kernel", [&] { gk::Kernel(module, "offset"); }));

  const gk::Buffer x(cpu, GK_FLOAT32, {4});
  const auto launch = [&](const gk::Launch& shape, const gk::Buffer& buffer) {
    return [=] { kernel.launch(cpu, shape, buffer, Step{}, nullptr); };
  };
  EXPECT_TRUE(fails(GK_ERROR_INVALID_ARGUMENT, "not contiguous",
                    launch({{1}, {1}}, x.view(0, GK_FLOAT32, {2}, {2}))));
  EXPECT_TRUE(fails(GK_ERROR_INVALID_ARGUMENT, "4 extents", launch({{1, 1, 1, 1}, {1}}, x)));
  EXPECT_TRUE(fails(GK_ERROR_INVALID_ARGUMENT, "another context",
                    launch({{1}, {1}}, {gk::Context("cpu"), GK_FLOAT32, {4}})));
  EXPECT_TRUE(fails(GK_ERROR_DEVICE_UNAVAILABLE, "need an NVIDIA GPU", launch({{1}, {1}}, x)));
}

TEST(Module, RefusesAMisalignedDeviceArray) {
  const gk::Context cpu("cpu");
  const gk::Kernel kernel(gk::Module::compile(cpu, "__global__ void f(float4*) {}"), "f");
  const gk::Buffer x = gk::Buffer(cpu, GK_FLOAT32, {8}).view(4, GK_FLOAT32, {4});
  EXPECT_TRUE(fails(GK_ERROR_INVALID_ARGUMENT, "not aligned to the 16 bytes", [&] {
    kernel.launch(cpu, {{1}, {1}}, x);
  }));
}

TEST(Module, RefusesNullsAndLeavesNothingToFree) {
  const gk::Context cpu("cpu");
  auto* module = reinterpret_cast<gk_module*>(1);
  const char* option = nullptr;
  EXPECT_EQ(gk_module_load(cpu.get(), "absent.cu", 0, nullptr, &module), GK_ERROR_BAD_FILE);
  EXPECT_EQ(module, nullptr);
  EXPECT_EQ(gk_module_load(cpu.get(), nullptr, 0, nullptr, &module), GK_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(gk_module_compile(cpu.get(), "", 1, &option, &module), GK_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(gk_module_compile(cpu.get(), "", -1, nullptr, &module), GK_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(gk_kernel_launch(nullptr, cpu.get(), 0, nullptr, 0, nullptr, 0, nullptr),
            GK_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(gk_arguments_add_integer(nullptr, 1), GK_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(gk_inspect(nullptr, nullptr), GK_ERROR_INVALID_ARGUMENT);
}

TEST(Module, RunsOnSeveralStreamsThatShareItsVariables) {
  std::int32_t gpus = 0;
  gk::check(gk_device_count(&gpus));
  if (gpus == 0) GTEST_SKIP() << "this machine has no NVIDIA GPU";
  const gk::Context first("cuda");
  const gk::Context second("cuda");
  gk_context_options options{};
  options.stream = first.stream();
  const gk::Context borrowed("cuda", options);
  const gk::Module module = gk::Module::compile(first, kSource);
  const float offset = 100;
  gk::Buffer::wrap(first, &offset, {1}).copy_to(module.variable(first, "offset"));
  for (const gk::Context& context : {first, second, borrowed}) {
    std::vector<float> values{1, 2};
    const gk::Buffer host = gk::Buffer::wrap(context, values.data(), {2});
    const gk::Buffer x(context, GK_FLOAT32, {2});
    const gk::Kernel kernel(module, "advance");
    host.copy_to(x);
    for (int i = 0; i < 1000; ++i) kernel.launch(context, {{1}, {2}}, x, Step{3, 0.5F}, nullptr);
    x.copy_to(host);
    EXPECT_EQ(values, (std::vector<float>{101501, 101502}));
  }
}

}  // namespace
