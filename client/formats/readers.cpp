#include "client/formats/readers.h"

#include "common/error.h"
#include "common/import/google_benchmark.h"
#include "common/model/json.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

void read_export(ImportFile& file, const ResultSink& sink) {
  while (const auto line = file.take_line()) {
    if (valid_utf8(*line) != *line) {
      file.refuse("it is not UTF-8 text");
    }
    v1::Result result;
    try {
      parse_json(*line, result);
    } catch (const Error& error) {
      const std::string_view cause = error.what();
      file.refuse(line->starts_with('{') && line->ends_with('}')
                      ? std::string(cause.substr(0, std::min<std::size_t>(cause.find('\n'), 300)))
                      : "this is not a whole result; an export has one on each line");
    }
    if (result.id().empty()) {
      file.refuse("this has no id, so it is not a result that benchd exported");
    }
    sink(std::move(result), file.line());
  }
}

std::string_view first_json_key(std::string_view text) {
  text.remove_prefix(std::min(text.find('"'), text.size() - 1) + 1);
  return text.substr(0, text.find('"'));
}

// What other programs printed, with any other lines around it.
void read_log(ImportFile& file, const ResultSink& sink) {
  bool has_results = false;
  while (file.skip_blanks()) {
    if (at_google_benchmark(file)) {
      read_google_benchmark(file, sink);
      has_results = true;
    } else if (read_mixbench_output(file, sink)) {
      has_results = true;
    }
  }
  if (!has_results) {
    fail(ErrorKind::invalid_input,
         "{} is none of benchd's JSON Lines, Google Benchmark's JSON (--benchmark_format=json) and "
         "mixbench's output with its 'CSV data' table",
         file.name());
  }
}

}  // namespace

void read_results(ImportFile& file, const ResultSink& sink) {
  if (!file.skip_blanks()) {
    fail(ErrorKind::invalid_input, "{} is empty", file.name());
  }
  const std::string key(file.ahead().starts_with('{') ? first_json_key(file.ahead()) : "");
  if (key == "results" || key == "jobs") {
    fail(ErrorKind::invalid_input,
         "{} is a listing, which may lack the samples; import what 'benchctl export' writes",
         file.name());
  }
  // A log's own lines may be JSON too.
  const google::protobuf::Descriptor& fields = *v1::Result::descriptor();
  const bool is_field =
      fields.FindFieldByName(key) != nullptr || fields.FindFieldByCamelcaseName(key) != nullptr;
  const std::string_view line = file.ahead().substr(0, file.ahead().find('\n'));
  const bool is_other_json = line.size() < file.ahead().size() &&
                             line.find("\"id\"") == std::string::npos &&
                             line.find("\"workload\"") == std::string::npos && line.ends_with('}');
  if (is_field && !is_other_json) {
    read_export(file, sink);
  } else {
    read_log(file, sink);
  }
}

}  // namespace benchd::client
