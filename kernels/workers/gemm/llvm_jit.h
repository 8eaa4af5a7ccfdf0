#pragma once

#include <memory>
#include <string>
#include <vector>

namespace benchd::gemm {

// Empty if LLVM can be used here.
std::string why_llvm_is_missing();

struct CompiledFunction {
  void* address;
  // The code lives as long as this does.
  std::shared_ptr<void> owner;
  std::string llvm_version;
  std::string cpu;
};

// Optimises textual IR at -O3 for the running CPU and compiles it with ORC. The options are those
// of LLVM's own tools, such as -polly. They are global, and stay set until given again.
CompiledFunction compile_with_llvm(const std::string& ir, const std::string& function,
                                   const std::vector<std::string>& options);

}  // namespace benchd::gemm
