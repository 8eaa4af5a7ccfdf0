#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "server/api/http/exchange.h"
#include "server/api/http/parameters.h"
#include "server/api/service/service.h"

namespace benchd::storage {
struct Storage;
}

namespace benchd::server::http {

class Metrics;

// One request, once it has been let in and its parameters read.
struct Call {
  Service& service;
  storage::Storage& storage;
  Metrics& metrics;
  const Caller& caller;
  const Request& request;
  // Of the type of Route::input.
  google::protobuf::Message& input;
  Responder& responder;

  template <typename Input>
  [[nodiscard]] Input& input_as() const {
    return static_cast<Input&>(input);
  }
};

enum class Body : std::uint8_t { json, events, text, html };

struct Route {
  // "{id}" stands for one segment.
  std::string path;
  std::string operation;
  std::string summary;
  // The RPC whose role it needs and whose reply it gives. Null: it is open to all.
  const google::protobuf::MethodDescriptor* method = nullptr;
  // An empty message of the type that the parameters fill.
  const google::protobuf::Message* input = nullptr;
  std::string id_field;
  std::vector<Parameter> parameters;
  Body body = Body::json;
  std::function<void(const Call&)> serve;
  // For format=csv, if it has that.
  std::function<void(const Call&)> serve_csv;
  // Comes before either, if it has one.
  std::function<void(const Call&)> check;
};

// Dispatch, the checking of parameters and /openapi.json all follow from this.
const std::vector<Route>& routes();

}  // namespace benchd::server::http
