// LLVM is loaded only when a case runs, which takes far longer than the rest of a worker's start,
// and so is reached through its C interface.

#include "kernels/workers/gemm/llvm_jit.h"

#include "common/error.h"

#ifdef BENCHD_HAS_LLVM

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm-c/Transforms/PassManagerBuilder.h>
#include <llvm/Config/llvm-config.h>

#include <bit>

#include "kernels/harness/base/shared_library.h"

#define BENCHD_QUOTE(name) #name
// The function of that name in the loaded library, with the type that its header declares.
#define BENCHD_LLVM(name) llvm_library().get<decltype(name)>(BENCHD_QUOTE(name))

namespace benchd::gemm {
namespace {

harness::SharedLibrary::Candidates llvm_files() { return {"libLLVM-14.so.1", "libLLVM-14.so"}; }

const harness::SharedLibrary& llvm_library() {
  static const harness::SharedLibrary library(llvm_files());
  return library;
}

std::string take_message(char* message) {
  std::string text = message;
  BENCHD_LLVM(LLVMDisposeMessage)(message);
  return text;
}

void check_llvm(LLVMErrorRef error) {
  if (error != nullptr) {
    fail(ErrorKind::internal, "LLVM failed: {}", BENCHD_LLVM(LLVMGetErrorMessage)(error));
  }
}

void set_options(const std::vector<std::string>& options) {
  std::vector<const char*> arguments{"benchd"};
  for (const std::string& option : options) {
    arguments.push_back(option.c_str());
  }
  BENCHD_LLVM(LLVMParseCommandLineOptions)(static_cast<int>(arguments.size()), arguments.data(),
                                           "");
}

LLVMTargetMachineRef create_host_machine(const std::string& triple, const std::string& cpu) {
  BENCHD_LLVM(LLVM_NATIVE_TARGETINFO)();
  BENCHD_LLVM(LLVM_NATIVE_TARGET)();
  BENCHD_LLVM(LLVM_NATIVE_TARGETMC)();
  BENCHD_LLVM(LLVM_NATIVE_ASMPRINTER)();
  LLVMTargetRef target = nullptr;
  if (char* message = nullptr;
      BENCHD_LLVM(LLVMGetTargetFromTriple)(triple.c_str(), &target, &message) != 0) {
    fail(ErrorKind::unsupported, "LLVM cannot compile for this CPU: {}", take_message(message));
  }
  const std::string features = take_message(BENCHD_LLVM(LLVMGetHostCPUFeatures)());
  return BENCHD_LLVM(LLVMCreateTargetMachine)(target, triple.c_str(), cpu.c_str(), features.c_str(),
                                              LLVMCodeGenLevelAggressive, LLVMRelocPIC,
                                              LLVMCodeModelSmall);
}

LLVMModuleRef parse_module(const std::string& ir, LLVMOrcThreadSafeContextRef context) {
  LLVMMemoryBufferRef text =
      BENCHD_LLVM(LLVMCreateMemoryBufferWithMemoryRangeCopy)(ir.data(), ir.size(), "gemm");
  LLVMModuleRef module = nullptr;
  if (char* message = nullptr;
      BENCHD_LLVM(LLVMParseIRInContext)(BENCHD_LLVM(LLVMOrcThreadSafeContextGetContext)(context),
                                        text, &module, &message) != 0) {
    fail(ErrorKind::internal, "LLVM refused the IR: {}", take_message(message));
  }
  return module;
}

// Polly adds itself to this pipeline when its option is set.
void optimise(LLVMModuleRef module, LLVMTargetMachineRef machine) {
  LLVMPassManagerRef passes = BENCHD_LLVM(LLVMCreatePassManager)();
  BENCHD_LLVM(LLVMAddAnalysisPasses)(machine, passes);
  LLVMPassManagerBuilderRef builder = BENCHD_LLVM(LLVMPassManagerBuilderCreate)();
  BENCHD_LLVM(LLVMPassManagerBuilderSetOptLevel)(builder, 3);
  BENCHD_LLVM(LLVMPassManagerBuilderPopulateModulePassManager)(builder, passes);
  BENCHD_LLVM(LLVMPassManagerBuilderDispose)(builder);
  BENCHD_LLVM(LLVMRunPassManager)(passes, module);
  BENCHD_LLVM(LLVMDisposePassManager)(passes);

  // That builder leaves SLP out, which alone turns Polly's unrolled micro-kernel into vectors. The
  // passes after it show that the tile's rows do not overlap, so that they can stay in registers.
  constexpr const char* finishing_passes =
      "slp-vectorizer,instcombine,slsr,nary-reassociate,separate-const-offset-from-gep,early-cse,"
      "loop-mssa(licm)";
  const std::shared_ptr<LLVMOpaquePassBuilderOptions> options(
      BENCHD_LLVM(LLVMCreatePassBuilderOptions)(), BENCHD_LLVM(LLVMDisposePassBuilderOptions));
  check_llvm(BENCHD_LLVM(LLVMRunPasses)(module, finishing_passes, machine, options.get()));
}

// It takes the machine over. Compiled code may call this process's memset and OpenMP.
std::shared_ptr<LLVMOrcOpaqueLLJIT> create_jit(LLVMTargetMachineRef machine) {
  LLVMOrcLLJITBuilderRef builder = BENCHD_LLVM(LLVMOrcCreateLLJITBuilder)();
  BENCHD_LLVM(LLVMOrcLLJITBuilderSetJITTargetMachineBuilder)
  (builder, BENCHD_LLVM(LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine)(machine));
  LLVMOrcLLJITRef created = nullptr;
  check_llvm(BENCHD_LLVM(LLVMOrcCreateLLJIT)(&created, builder));
  std::shared_ptr<LLVMOrcOpaqueLLJIT> jit(created, BENCHD_LLVM(LLVMOrcDisposeLLJIT));

  LLVMOrcDefinitionGeneratorRef process = nullptr;
  check_llvm(BENCHD_LLVM(LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess)(&process, 0, nullptr,
                                                                               nullptr));
  BENCHD_LLVM(LLVMOrcJITDylibAddGenerator)(BENCHD_LLVM(LLVMOrcLLJITGetMainJITDylib)(created),
                                           process);
  return jit;
}

}  // namespace

std::string why_llvm_is_missing() { return harness::SharedLibrary::why_missing(llvm_files()); }

CompiledFunction compile_with_llvm(const std::string& ir, const std::string& function,
                                   const std::vector<std::string>& options) {
  set_options(options);
  const std::string triple = take_message(BENCHD_LLVM(LLVMGetDefaultTargetTriple)());
  const std::string cpu = take_message(BENCHD_LLVM(LLVMGetHostCPUName)());
  const auto jit = create_jit(create_host_machine(triple, cpu));

  const std::shared_ptr<LLVMOrcOpaqueThreadSafeContext> context(
      BENCHD_LLVM(LLVMOrcCreateNewThreadSafeContext)(),
      BENCHD_LLVM(LLVMOrcDisposeThreadSafeContext));
  LLVMModuleRef module = parse_module(ir, context.get());
  BENCHD_LLVM(LLVMSetTarget)(module, triple.c_str());
  BENCHD_LLVM(LLVMSetDataLayout)(module, BENCHD_LLVM(LLVMOrcLLJITGetDataLayoutStr)(jit.get()));
  const std::shared_ptr<LLVMOpaqueTargetMachine> machine(create_host_machine(triple, cpu),
                                                         BENCHD_LLVM(LLVMDisposeTargetMachine));
  optimise(module, machine.get());

  check_llvm(BENCHD_LLVM(LLVMOrcLLJITAddLLVMIRModule)(
      jit.get(), BENCHD_LLVM(LLVMOrcLLJITGetMainJITDylib)(jit.get()),
      BENCHD_LLVM(LLVMOrcCreateNewThreadSafeModule)(module, context.get())));
  LLVMOrcExecutorAddress address = 0;
  check_llvm(BENCHD_LLVM(LLVMOrcLLJITLookup)(jit.get(), &address, function.c_str()));
  return {.address = std::bit_cast<void*>(address),
          .owner = jit,
          .llvm_version = LLVM_VERSION_STRING,
          .cpu = cpu};
}

}  // namespace benchd::gemm

#else

namespace benchd::gemm {

std::string why_llvm_is_missing() { return "benchd was built without LLVM 14 (llvm-14-dev)"; }

CompiledFunction compile_with_llvm(const std::string& /*ir*/, const std::string& /*function*/,
                                   const std::vector<std::string>& /*options*/) {
  fail(ErrorKind::unsupported, "{}", why_llvm_is_missing());
}

}  // namespace benchd::gemm

#endif
