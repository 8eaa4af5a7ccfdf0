#pragma once

#include <condition_variable>
#include <mutex>

#include "grpc/health/v1/health.grpc.pb.h"

namespace benchd::server {

// The standard health service. The one built into gRPC 1.51 keeps two threads polling for as long
// as the server lives, and reflection cannot describe it.
class HealthService final : public grpc::health::v1::Health::Service {
 public:
  // Tells every watcher NOT_SERVING, and ends its call.
  void stop();

 private:
  using Request = grpc::health::v1::HealthCheckRequest;
  using Response = grpc::health::v1::HealthCheckResponse;

  grpc::Status Check(grpc::ServerContext* context, const Request* request,
                     Response* response) override;
  grpc::Status Watch(grpc::ServerContext* context, const Request* request,
                     grpc::ServerWriter<Response>* writer) override;

  Response health_of(const Request& request);

  std::mutex mutex_;
  std::condition_variable stopping_;
  bool stopped_ = false;
};

}  // namespace benchd::server
