// gk's own kernels for linear algebra, and the graphs that replay the iterative solvers'.
#include "core/backend/cuda/linalg/cuda_engine.hpp"
#include "core/platform/threads.hpp"
#include "kernels/general/other_arguments.cuh"
#include "kernels/linalg/linalg_arguments.cuh"

namespace gk::cuda {
namespace {

using namespace kernels::linalg;

std::string source_of(std::string_view includes, int resident_blocks, std::string_view arguments,
                      std::string_view call) {
  return concat(kMayFuse, includes,
                "using namespace gk::kernels;\nusing namespace gk::kernels::linalg;\nGK_KERNEL(",
                kBlockThreads, ", ", resident_blocks, ", ", arguments, ") { ", call, "(arguments); }\n");
}

constexpr std::string_view kDenseInclude = "#include \"kernels/linalg/linalg_dense.cuh\"\n";

/// Of each method's file, and of its type.
constexpr std::array<std::array<const char*, 2>, 3> kMethodNames{
    {{"cg", "Cg"}, {"bicgstab", "Bicgstab"}, {"gmres", "Gmres"}}};

using Kernels = std::vector<std::shared_ptr<const Kernel>>;

/// A round's launches, in a chain. `kernels` has one for each step of the method that the round takes.
class Graph {
 public:
  Graph(std::shared_ptr<Device> device, Kernels kernels, const linalg::Round& round, unsigned shared_bytes)
      : device_(std::move(device)), kernels_(std::move(kernels)), arguments_(round.arguments) {
    const unsigned blocks = std::min(arguments_.matrix.groups, kMostShares);
    const Device::Scope scope(*device_);
    const Driver& api = driver();
    GraphHandle graph = nullptr;
    check(api.cuGraphCreate(&graph, 0), "create a graph");
    const auto destroy = [&](GraphHandle made) { api.cuGraphDestroy(made); };
    const std::unique_ptr<CUgraph_st, decltype(destroy)> owner(graph, destroy);
    GraphNode last = nullptr;
    void* parameter = &arguments_;
    for (const int step : round.steps) {
      const KernelNode node{
          kernels_[step]->function(), {blocks, 1, 1}, {kGroupRows, 1, 1}, shared_bytes, &parameter};
      GraphNode before = last;
      check(api.cuGraphAddKernelNode(&last, graph, &before, before != nullptr ? 1 : 0, &node),
            "add to a graph");
    }
    check(api.cuGraphInstantiateWithFlags(&executable_, graph, 0), "prepare a graph");
  }

  ~Graph() {
    device_->clean_up([&](const Driver& api) { api.cuGraphExecDestroy(executable_); });
  }

  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  void launch() const {
    const Device::Scope scope(*device_);
    check(driver().cuGraphLaunch(executable_, device_->stream()), "launch a graph");
  }

 private:
  std::shared_ptr<Device> device_;
  Kernels kernels_;
  KrylovArguments arguments_;
  GraphExecutable executable_ = nullptr;
};

}  // namespace

std::string transfer_source(DType from, DType to, bool wide) {
  return source_of(kDenseInclude, 1, "TransferArguments",
                   concat("transfer<", info(to).kernel_type, ", ", info(from).kernel_type, ", ",
                          wide ? "Int64" : "unsigned", ">"));
}

std::string addresses_source() { return source_of(kDenseInclude, 1, "AddressArguments", "list_addresses"); }

std::string integer_product_source() {
  return source_of(kDenseInclude, 1, "IntegerProductArguments", "multiply_integers");
}

std::string krylov_source(linalg::Method method, DType dtype, int step) {
  const auto& [file, type] = kMethodNames.at(static_cast<int>(method) - 1);
  return source_of(concat("#include \"kernels/linalg/krylov_grid.cuh\"\n#include \"kernels/linalg/krylov_",
                          file, ".cuh\"\n"),
                   is_complex(dtype) ? 2 : 4, "KrylovArguments",
                   concat("run_step<", type, "<", info(dtype).kernel_type, ">::Steps::Nth<", step, ">>"));
}

void CudaEngine::launch(const Kernel& kernel, int64_t threads, const void* arguments) {
  const Device::Scope scope(*device_);
  kernel.launch(ceil_div(threads, kBlockThreads), arguments);
}

void CudaEngine::clear(std::byte* data, int64_t bytes) {
  if (bytes == 0) return;
  const Device::Scope scope(*device_);
  check(driver().cuMemsetD8Async(device_pointer(data), 0, bytes, device_->stream()), "clear memory");
}

void CudaEngine::run_transfer(DType from, DType to, const TransferArguments& given) {
  if (!kernels_.specialises()) {
    kernels::general::AnyTransferArguments any{given, from, to, 1};
    for (int d = 0; d < given.rank; ++d) any.count *= given.axes[d].extent;
    return launch(*kernels_.general({"dense", "transfer_any"}, {kBlockThreads}), any.count, &any);
  }
  TransferArguments arguments = given;
  TransferAxis& run = arguments.axes[0];
  // One run is folded, so that it too gives each thread a whole strip.
  if (arguments.axes[1].extent == 1 && run.extent % kStripLength == 0) {
    run.extent /= kStripLength;
    arguments.axes[1] = {kStripLength, run.input_stride * run.extent, run.output_stride * run.extent,
                         run.depth_stride * run.extent};
  }
  const int64_t threads = transfer_threads(arguments);
  launch(*kernels_.get(transfer_source(from, to, threads >= int64_t{1} << 32), {kBlockThreads}), threads,
         &arguments);
}

Buffer CudaEngine::list_addresses(const linalg::Packed& matrices) {
  Buffer addresses = allocate(DType::uint64, {matrices.count});
  const AddressArguments arguments{linalg::elements<void*>(addresses), matrices.data, matrices.bytes_each,
                                   matrices.count};
  launch(*kernels_.either(addresses_source(), {"dense", "addresses"}, {kBlockThreads}, true), matrices.count,
         &arguments);
  return addresses;
}

void CudaEngine::multiply_integers(const linalg::Product& p) {
  const auto matrices = [](const linalg::Operand& a) {
    return IntegerMatrices{reinterpret_cast<unsigned long long*>(a.data), a.batch_stride,
                           a.transposed ? a.line_stride : 1, a.transposed ? 1 : a.line_stride};
  };
  const IntegerProductArguments arguments{p.count,       p.rows,        p.columns,    p.depth,
                                          matrices(p.a), matrices(p.b), matrices(p.c)};
  launch(*kernels_.either(integer_product_source(), {"dense", "integer_product"}, {kBlockThreads}, false),
         p.count * p.rows * p.columns, &arguments);
}

std::function<void()> CudaEngine::record(linalg::Round round) {
  const DType dtype = round.dtype;
  static_assert(kGroupRows == kBlockThreads);
  // Enough for a group's products, or for a block's sums and the sixteenth as many that they are added into.
  const int shared_bytes =
      std::max<int64_t>(kGroupEntries * size_of(dtype),
                        kMostSums * (kGroupRows + kGroupRows / 16) * size_of(linalg::double_type(dtype)));
  Kernels kernels(round.steps.back() + 1);
  platform::parallel_for(std::ssize(kernels), threads_, [&](int64_t step, int /*worker*/) {
    if (std::count(round.steps.begin(), round.steps.end(), step) == 0) return;
    const std::string name =
        concat(kMethodNames.at(static_cast<int>(round.method) - 1)[0], "_", info(dtype).name, "_", step);
    kernels[step] = kernels_.either(krylov_source(round.method, dtype, step), {"krylov", name},
                                    {kGroupRows, shared_bytes}, false);
  });
  auto graph = std::make_shared<Graph>(device_, std::move(kernels), round, shared_bytes);
  return [graph] { graph->launch(); };
}

}  // namespace gk::cuda
