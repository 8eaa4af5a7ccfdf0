#include "server/api/grpc/health.h"

#include "benchd/v1/service.grpc.pb.h"

namespace benchd::server {

void HealthService::stop() {
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
  stopping_.notify_all();
}

HealthService::Response HealthService::health_of(const Request& request) {
  const std::scoped_lock lock(mutex_);
  Response response;
  if (request.service().empty() || request.service() == v1::BenchService::service_full_name()) {
    response.set_status(stopped_ ? Response::NOT_SERVING : Response::SERVING);
  } else {
    response.set_status(Response::SERVICE_UNKNOWN);
  }
  return response;
}

grpc::Status HealthService::Check(grpc::ServerContext* /*context*/, const Request* request,
                                  Response* response) {
  *response = health_of(*request);
  return response->status() == Response::SERVICE_UNKNOWN
             ? grpc::Status(grpc::NOT_FOUND, "there is no such service")
             : grpc::Status::OK;
}

grpc::Status HealthService::Watch(grpc::ServerContext* context, const Request* request,
                                  grpc::ServerWriter<Response>* writer) {
  writer->Write(health_of(*request));
  std::unique_lock lock(mutex_);
  while (!stopped_ && !context->IsCancelled()) {
    stopping_.wait_for(lock, std::chrono::seconds(10));
  }
  lock.unlock();
  writer->Write(health_of(*request));
  return grpc::Status::OK;
}

}  // namespace benchd::server
