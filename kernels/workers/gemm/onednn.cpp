// oneDNN 3's C interface is declared here, so that building needs none of it.

#include <array>

#include "kernels/harness/base/shared_library.h"
#include "kernels/workers/gemm/serve.h"

namespace benchd::gemm {
namespace {

harness::SharedLibrary::Candidates onednn_files() { return {"libdnnl.so.3"}; }

// Its matmul on the matrices as they are, so that its packing counts as time like everyone's.
class OnednnProduct {
 public:
  OnednnProduct(const Problem& problem, const Matrices& matrices)
      : engine_(create("engine", "create", /*cpu*/ 1, std::size_t{0})),
        stream_(create("stream", "create", engine_.get(), /*in order*/ 1U)) {
    constexpr std::array roles{/*source*/ 1, /*weights*/ 33, /*destination*/ 17};
    const int type = problem.precision == Precision::bf16 ? 2 : 3;
    const auto [m, n, k] = problem.shape;
    const std::array<std::array<std::size_t, 2>, 3> sizes{{{m, k}, {k, n}, {m, n}}};
    const std::array<const void*, 3> entries{matrices.a, matrices.b, matrices.c};
    std::array<Object, 3> layouts;
    for (std::size_t i = 0; i < 3; ++i) {
      layouts[i] = create("memory_desc", "create_with_strides", 2, sizes[i].data(), type, nullptr);
      memories_[i] = create("memory", "create", layouts[i].get(), engine_.get(), entries[i]);
      arguments_[i] = {roles[i], memories_[i].get()};
    }
    void* plan = nullptr;
    call("dnnl_matmul_primitive_desc_create", &plan, engine_.get(), layouts[0].get(),
         layouts[1].get(), nullptr, layouts[2].get(), nullptr);
    const Object owner(plan, library_.get<int(void*)>("dnnl_primitive_desc_destroy"));
    const char* kernels = "";
    call("dnnl_primitive_desc_query", plan, /*the implementation's name*/ 8, 0, &kernels);
    const int* version = library_.get<const int*()>("dnnl_version")();
    details_ = {{"library", fmt::format("oneDNN {}.{}.{}", version[0], version[1], version[2])},
                {"kernels", kernels}};
    primitive_ = create("primitive", "create", plan);
  }

  // With OpenMP it returns when it has finished.
  void multiply() const {
    check(execute_(primitive_.get(), stream_.get(), 3, arguments_.data()), "multiplying");
  }
  [[nodiscard]] const std::map<std::string, std::string>& details() const { return details_; }

 private:
  using Object = std::shared_ptr<void>;
  struct Argument {
    int role;
    void* memory;
  };
  using Execute = int(void* primitive, void* stream, int count, const Argument* arguments);

  static void check(int status, std::string_view action) {
    if (status != 0) {
      fail(ErrorKind::internal, "oneDNN failed with status {} in {}", status, action);
    }
  }
  template <typename... Arguments>
  void call(const std::string& name, Arguments... arguments) const {
    check(library_.get<int(Arguments...)>(name.c_str())(arguments...), name);
  }
  template <typename... Arguments>
  Object create(const char* kind, const char* verb, Arguments... arguments) const {
    void* object = nullptr;
    call(fmt::format("dnnl_{}_{}", kind, verb), &object, arguments...);
    return {object, library_.get<int(void*)>(fmt::format("dnnl_{}_destroy", kind).c_str())};
  }

  harness::SharedLibrary library_{onednn_files()};
  Execute* execute_ = library_.get<Execute>("dnnl_primitive_execute");
  Object engine_;
  Object stream_;
  std::array<Object, 3> memories_;
  std::array<Argument, 3> arguments_{};
  Object primitive_;
  std::map<std::string, std::string> details_;
};

// A build for another runtime would start threads of its own, all confined to this thread's CPU.
void require_openmp() {
  struct Version {
    std::array<int, 3> numbers;
    const char* hash;
    unsigned cpu_runtime;
  };
  constexpr unsigned openmp = 2;
  const harness::SharedLibrary library(onednn_files());
  if (library.get<const Version*()>("dnnl_version")()->cpu_runtime != openmp) {
    fail(ErrorKind::unsupported, "this build of oneDNN does not use OpenMP");
  }
}

Routine bind_onednn(cpu::Device& device, const Problem& problem, const Matrices& matrices) {
  require_openmp();
  const auto phase = device.phases().enter(harness::Phase::compile);
  const auto product = std::make_shared<OnednnProduct>(problem, matrices);
  return {.launch = [product] { product->multiply(); },
          .details = product->details(),
          .uses_matrix_units = product->details().at("kernels").find("amx") != std::string::npos};
}

}  // namespace
}  // namespace benchd::gemm

int main(int argc, char** argv) {
  using namespace benchd;
  return gemm::serve_on_cpu(
      argc, argv,
      {{{.name = "onednn",
         .description = "oneDNN's matmul; also in bf16 on AMX",
         .unavailable_reason = harness::SharedLibrary::why_missing(gemm::onednn_files())},
        gemm::on_cpu(gemm::bind_onednn),
        {.precisions = {"fp32", "bf16"}}}});
}
