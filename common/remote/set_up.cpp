#include "common/remote/set_up.h"

#include <absl/synchronization/mutex.h>
#include <grpcpp/version_info.h>

#if GRPC_CPP_VERSION_MINOR >= 65
#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <absl/log/log_sink_registry.h>
#else
#include <grpc/support/log.h>
#endif

#include <cstdio>
#include <cstdlib>
#include <string>

namespace benchd::remote {
namespace {

void print_grpc_error(const std::string& text) {
  // The second comes of every client that dials an address which the certificate does not list.
  // The third is protobuf's, on text that is not UTF-8, for which the caller gets an error.
  if (!text.starts_with("Handshake failed") &&
      !text.starts_with("No match found for server name") && !text.starts_with("String field")) {
    std::fprintf(stderr, "gRPC: %s\n", text.c_str());
  }
}

#if GRPC_CPP_VERSION_MINOR >= 65
class GrpcErrors final : public absl::LogSink {
 public:
  void Send(const absl::LogEntry& entry) override {
    if (entry.log_severity() >= absl::LogSeverity::kError) {
      print_grpc_error(std::string(entry.text_message()));
    }
  }
};

void filter_grpc_log() {
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverity::kFatal);
  // gRPC's threads outlive every destructor.
  static auto* const sink = new GrpcErrors;
  absl::AddLogSink(sink);
}
#else
void filter_grpc_log() {
  gpr_set_log_function([](gpr_log_func_args* entry) { print_grpc_error(entry->message); });
}
#endif

}  // namespace

void set_up_grpc() {
  // Debian's Abseil has this debugging aid on. Its graph of gRPC's locks never gives memory back.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // Its own, c-ares, ignores nsswitch.conf, through which many clusters name their nodes.
  ::setenv("GRPC_DNS_RESOLVER", "native", 0);
#if GRPC_CPP_VERSION_MINOR >= 72
  // Or a connection that gRPC is handed loses its name "fd:N", by which the daemon finds its user.
  ::setenv("GRPC_EXPERIMENTS", "-event_engine_for_all_other_endpoints", 1);
#endif
  if (std::getenv("GRPC_VERBOSITY") == nullptr) {
    filter_grpc_log();
  }
}

}  // namespace benchd::remote
