#include "client/session/send_files.h"

#include <fmt/core.h>

#include <utility>

#include "benchd/v1/import.pb.h"
#include "client/formats/readers.h"
#include "common/error.h"

namespace benchd::client {

void send_files(const std::vector<std::string>& paths, const v1::Result& additions,
                const Client::ImportSink& send) {
  // With the largest result on top, still within gRPC's 4 MiB.
  constexpr std::size_t part_bytes = std::size_t{256} << 10;
  constexpr std::size_t max_result_bytes = std::size_t{2} << 20;
  const bool adds = additions.ByteSizeLong() > 0;
  v1::ImportResultsRequest part;
  std::size_t bytes = 0;
  for (const std::string& path : paths) {
    ImportFile file(path);
    read_results(file, [&](v1::Result result, std::size_t line) {
      std::string origin = fmt::format("{}, line {}", file.name(), line);
      if (adds && !result.id().empty()) {
        fail(ErrorKind::invalid_input,
             "{}: benchd's own results never change; --node and --tag are for other programs'",
             origin);
      }
      result.MergeFrom(additions);
      const std::size_t size = result.ByteSizeLong();
      if (size > max_result_bytes) {
        fail(ErrorKind::over_limit, "{}: the result has {} bytes; the limit is {}", origin, size,
             max_result_bytes);
      }
      bytes += size + origin.size();
      part.add_origins(std::move(origin));
      *part.add_results() = std::move(result);
      if (bytes >= part_bytes) {
        send(std::exchange(part, {}));
        bytes = 0;
      }
    });
  }
  part.set_last(true);
  send(part);
}

}  // namespace benchd::client
